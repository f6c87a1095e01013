-- Set a key if it is missing or has the expected value, and return what it then has.
-- KEYS: the key. ARGV: new value, expected value.
local stored = redis.call('GET', KEYS[1])
if stored and stored ~= ARGV[2] then
  return stored
end
redis.call('SET', KEYS[1], ARGV[1])
return ARGV[1]
