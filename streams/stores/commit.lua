-- One step of a partition, all or nothing.
-- KEYS: writer, the undo log of a snapshot, then each table's values and stamps.
-- ARGV: token, next token, lease in seconds, then blocks. A block is the index of its table in KEYS; how many entries
-- it has with a stamp, without one, and to delete; each kept key and value; each stamp; and each deleted key.
-- A script that fails keeps its earlier writes, so everything is checked before the first.
if redis.call('HGET', KEYS[1], 'token') ~= ARGV[1] then
  return false
end
local has_stamps = {}
for i = 3, #KEYS, 2 do
  redis.call('HLEN', KEYS[i])
  has_stamps[i] = redis.call('ZCARD', KEYS[i + 1]) > 0
end
local undo = KEYS[2]
local in_snapshot = redis.call('HLEN', undo) > 0

local function save(values, stamps, key)
  if redis.call('HEXISTS', undo, values .. ' ' .. key) == 0 then
    local stamp, value = redis.call('ZSCORE', stamps, key), redis.call('HGET', values, key)
    redis.call('HSET', undo, values .. ' ' .. key, (stamp or '') .. ' ' .. (value or ''))
  end
end

-- A full Redis refuses this write, and no later one.
redis.call('HSET', KEYS[1], 'token', ARGV[2], 'until', redis.call('TIME')[1] + ARGV[3])
local at = 4
while at <= #ARGV do
  local index, stamped = tonumber(ARGV[at]), tonumber(ARGV[at + 1])
  local values, stamps, first_pair = KEYS[index], KEYS[index + 1], at + 4
  local first_stamp = first_pair + 2 * (stamped + ARGV[at + 2])
  local first_deleted = first_stamp + stamped
  at = first_deleted + ARGV[at + 3]
  if in_snapshot then
    for i = first_pair, first_stamp - 1, 2 do save(values, stamps, ARGV[i]) end
    for i = first_deleted, at - 1 do save(values, stamps, ARGV[i]) end
  end

  if first_stamp > first_pair then
    redis.call('HSET', values, unpack(ARGV, first_pair, first_stamp - 1))
  end
  if at > first_deleted then
    redis.call('HDEL', values, unpack(ARGV, first_deleted, at - 1))
  end
  if has_stamps[index] then
    local keys = {unpack(ARGV, first_deleted, at - 1)}
    for i = first_pair + 2 * stamped, first_stamp - 1, 2 do keys[#keys + 1] = ARGV[i] end
    if #keys > 0 then
      redis.call('ZREM', stamps, unpack(keys))
    end
  end
  if stamped > 0 then
    local scored = {}
    for n = 0, stamped - 1 do
      scored[2 * n + 1], scored[2 * n + 2] = ARGV[first_stamp + n], ARGV[first_pair + 2 * n]
    end
    redis.call('ZADD', stamps, unpack(scored))
  end
end
return true
