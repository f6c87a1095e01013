-- Write one entry with its stamp, or delete it.
-- KEYS: a table's values and stamps. ARGV: key and, unless it is deleted, value and stamp.
if ARGV[2] then
  redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
  redis.call('ZADD', KEYS[2], ARGV[3], ARGV[1])
else
  redis.call('HDEL', KEYS[1], ARGV[1])
  redis.call('ZREM', KEYS[2], ARGV[1])
end
