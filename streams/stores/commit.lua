-- One step of a partition, all or nothing.
-- KEYS: writer, sequence, memory, changes, then each table's values and stamps, and last the undo log of a snapshot.
-- ARGV: token, next token, lease in seconds, then fours: index in KEYS, key, value ('' deletes), stamp.
-- A script that fails keeps its earlier writes, so everything is checked before the first.
if redis.call('HGET', KEYS[1], 'token') ~= ARGV[1] then
  return false
end
local sequence = tonumber(redis.call('GET', KEYS[2]) or 0)
for i = 3, #KEYS - 1, 2 do
  redis.call('HLEN', KEYS[i])
  redis.call('ZCARD', KEYS[i + 1])
end
local undo = KEYS[#KEYS]
local in_snapshot = redis.call('HLEN', undo) > 0

-- A full Redis refuses this write, and no later one.
redis.call('HSET', KEYS[1], 'token', ARGV[2], 'until', redis.call('TIME')[1] + ARGV[3])
for i = 4, #ARGV, 4 do
  local index, key, value, stamp = tonumber(ARGV[i]), ARGV[i + 1], ARGV[i + 2], ARGV[i + 3]
  if in_snapshot and redis.call('HEXISTS', undo, KEYS[index] .. ' ' .. key) == 0 then
    local old_stamp, old_value = redis.call('ZSCORE', KEYS[index + 1], key), redis.call('HGET', KEYS[index], key)
    redis.call('HSET', undo, KEYS[index] .. ' ' .. key, (old_stamp or '') .. ' ' .. (old_value or ''))
  end
  if index == 3 then
    sequence = redis.call('INCR', KEYS[2])
    stamp = sequence
  end
  if value == '' then
    redis.call('HDEL', KEYS[index], key)
  else
    redis.call('HSET', KEYS[index], key, value)
  end
  if stamp == '' then
    redis.call('ZREM', KEYS[index + 1], key)
  else
    redis.call('ZADD', KEYS[index + 1], stamp, key)
  end
end
return sequence
