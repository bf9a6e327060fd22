-- GETs paths at random. Arguments: a file with one path a line, and "uniform" or "zipf".

require "report"

local spreads = {
  uniform = math.random,
  -- The nth path's share falls as 1/n.
  zipf = function(count) return math.floor((count + 1) ^ math.random()) end,
}

local requests, pick = {}, nil

function init(arguments)
  for path in io.lines(arguments[1]) do
    requests[#requests + 1] = wrk.format("GET", path)
  end
  pick = spreads[arguments[2]]
  math.randomseed(os.time())
end

function request()
  return requests[pick(#requests)]
end
