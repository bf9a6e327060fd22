-- POSTs random bytes that were never sent before. Arguments: the size, and a tag unique to the run.

require "report"

local pool_size = 16 * 1024 * 1024
local size, tag, head, pool
local sent = 0

function init(arguments)
  size, tag = tonumber(arguments[1]), arguments[2]
  head = wrk.format("POST", nil, nil, string.rep(" ", size)):sub(1, -size - 1)
  -- Slices of a large pool, so that neighbouring blobs do not compress together either.
  pool = assert(io.open("/dev/urandom", "rb")):read(pool_size + size)
end

function request()
  sent = sent + 1
  local stamp, start = tag .. sent .. ":", math.random(pool_size)
  return head .. stamp .. pool:sub(start, start + size - #stamp - 1)
end
