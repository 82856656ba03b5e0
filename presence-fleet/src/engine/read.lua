-- Reads nodes, and measures each row first, so that a writer cannot flood a reader. KEYS are each
-- node's head, rows and log. After the limits come the epoch and seq that the reader has of each.
-- It gives the engine's time and a page for each node, and stops early once it has read enough.
local row_bytes, most_rows, most_bytes = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local FIELDS = { 'format', 'epoch', 'seq', 'at', 'until', 'skew' }
local sent = 0

-- The refs that have changed since `seq`, or nil if the log does not reach back that far.
local function changed(log, seq, latest)
  if seq == latest then return {} end
  local steps = redis.call('XRANGE', log, (seq + 1) .. '-0', '+', 'COUNT', 64)
  if #steps ~= latest - seq then return nil end
  local refs, seen = {}, {}
  for _, step in ipairs(steps) do
    for _, ref in ipairs(cjson.decode(step[2][2])) do
      if not seen[ref] then seen[ref], refs[#refs + 1] = true, ref end
    end
  end
  return refs
end

local function page(head_key, rows_key, log_key, epoch, seq)
  local head = redis.call('HMGET', head_key, unpack(FIELDS))
  if not head[1] and not head[2] then return { 'absent', {}, {} } end
  for i = 1, #FIELDS do head[i] = string.sub(head[i] or '', 1, 64) end
  if not string.match(head[1], '^' .. ARGV[4] .. '%.') then return { 'foreign', head, {} } end

  local refs = head[2] == epoch and changed(log_key, tonumber(seq), tonumber(head[3]))
  local kind = refs and 'changed' or 'whole'
  if (refs and #refs or redis.call('HLEN', rows_key)) > most_rows then return { 'large', head, {} } end
  local rows, bytes = {}, 0
  for _, ref in ipairs(refs or redis.call('HKEYS', rows_key)) do
    local size = #ref + redis.call('HSTRLEN', rows_key, ref)
    bytes = bytes + size
    if size > row_bytes or bytes > most_bytes then return { 'large', head, {} } end
    rows[#rows + 1] = { ref, redis.call('HGET', rows_key, ref) or '' }
  end
  sent = sent + bytes
  return { kind, head, rows }
end

local pages = {}
for i = 1, #KEYS / 3 do
  local ok, result = pcall(page, KEYS[3 * i - 2], KEYS[3 * i - 1], KEYS[3 * i], ARGV[2 * i + 3], ARGV[2 * i + 4])
  pages[i] = ok and result or { 'broken', {}, {} }
  if sent > most_bytes / 8 then break end
end
local time = redis.call('TIME')
return { time[1] * 1000 + math.floor(time[2] / 1000), pages }
