-- One step of a partition, all or nothing.
-- KEYS: writer, the undo log of a snapshot, then each table's values and stamps.
-- ARGV: token, next token, lease in seconds, the blocks in msgpack, and then each value that they write, in order.
-- A block is the index of its table in KEYS, the keys to write, the stamps of the first of those, and the keys to delete.
-- A script that fails keeps its earlier writes, so everything is checked before the first.
if redis.call('HGET', KEYS[1], 'token') ~= ARGV[1] then
  return false
end
local has_stamps = {}
for i = 3, #KEYS, 2 do
  redis.call('HLEN', KEYS[i])
  has_stamps[i] = redis.call('ZCARD', KEYS[i + 1]) > 0
end
local blocks, undo = cmsgpack.unpack(ARGV[4]), KEYS[2]
local in_snapshot = redis.call('HLEN', undo) > 0

local function save(values, stamps, key)
  if redis.call('HEXISTS', undo, values .. ' ' .. key) == 0 then
    local stamp, value = redis.call('ZSCORE', stamps, key), redis.call('HGET', values, key)
    redis.call('HSET', undo, values .. ' ' .. key, (stamp or '') .. ' ' .. (value or ''))
  end
end

local function call(command, key, arguments, first)
  if first <= #arguments then
    redis.call(command, key, unpack(arguments, first))
  end
end

-- A full Redis refuses this write, and no later one.
redis.call('HSET', KEYS[1], 'token', ARGV[2], 'until', redis.call('TIME')[1] + ARGV[3])
local at = 4
for _, block in ipairs(blocks) do
  local index, keys, its_stamps, deleted = unpack(block)
  local values, stamps, written, scored = KEYS[index], KEYS[index + 1], {}, {}
  if in_snapshot then
    for _, key in ipairs(keys) do save(values, stamps, key) end
    for _, key in ipairs(deleted) do save(values, stamps, key) end
  end
  for i = 1, #keys do written[2 * i - 1], written[2 * i] = keys[i], ARGV[at + i] end
  for i = 1, #its_stamps do scored[2 * i - 1], scored[2 * i] = its_stamps[i], keys[i] end
  at = at + #keys

  call('HSET', values, written, 1)
  call('HDEL', values, deleted, 1)
  call('ZADD', stamps, scored, 1)
  if has_stamps[index] then
    call('ZREM', stamps, keys, #its_stamps + 1)
    call('ZREM', stamps, deleted, 1)
  end
end
return true
