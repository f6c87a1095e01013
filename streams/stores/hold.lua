-- Claim, renew or release a partition. The lease is a field, so that no key has a time to live.
-- KEYS: writer. ARGV: process, lease in seconds (0 releases), and a new token if this is a claim.
local now = tonumber(redis.call('TIME')[1])
local holder, deadline = unpack(redis.call('HMGET', KEYS[1], 'holder', 'until'))
if holder ~= ARGV[1] and (not ARGV[3] or tonumber(deadline or 0) > now) then
  return false
end
redis.call('HSET', KEYS[1], 'holder', ARGV[1], 'until', now + ARGV[2])
if ARGV[3] then
  redis.call('HSET', KEYS[1], 'token', ARGV[3])
end
return true
