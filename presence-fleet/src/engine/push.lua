-- Writes one node. KEYS are its head, rows and log. After the named arguments come pairs of a ref
-- and its row, which is empty for a removal. It gives a verdict and the engine's time.
local mode, node, owner, epoch, seq, lease, origin_now, deadline, format, bell, keep = unpack(ARGV, 1, 11)
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local head = redis.call('HMGET', KEYS[1], 'owner', 'epoch', 'seq', 'until')

if head[1] ~= owner and (tonumber(head[4]) or 0) > now then return { 'taken', now } end
if mode == 'check' then return { 'ok', now } end
-- A link that was frozen delivers what it held, which is no longer true.
if now > tonumber(deadline) then return { 'late', now } end
if mode == 'replace' then
  redis.call('DEL', KEYS[2], KEYS[3])
elseif head[2] ~= epoch or head[3] ~= seq then
  return { 'behind', now }
end

local refs = {}
for i = 12, #ARGV, 2 do
  if ARGV[i + 1] == '' then
    redis.call('HDEL', KEYS[2], ARGV[i])
  else
    redis.call('HSET', KEYS[2], ARGV[i], ARGV[i + 1])
  end
  refs[#refs + 1] = ARGV[i]
end
if mode == 'change' and #refs > 0 then
  seq = seq + 1
  redis.call('XADD', KEYS[3], 'MAXLEN', 64, seq .. '-0', 'refs', cjson.encode(refs))
end
redis.call('HSET', KEYS[1], 'format', format, 'owner', owner, 'epoch', epoch, 'seq', seq,
  'at', now, 'until', now + lease, 'skew', origin_now - now)
for i = 1, 3 do redis.call('PEXPIRE', KEYS[i], keep) end
redis.call('PUBLISH', bell, node)
return { 'ok', now }
