-- Sends requests at random. Argument: a file with a method, a path and perhaps a body on each line.

require "report"

local requests = {}

function init(arguments)
  for line in io.lines(arguments[1]) do
    local method, path, body = line:match("^(%S+) (%S+) ?(.*)$")
    requests[#requests + 1] = wrk.format(method, path, nil, body ~= "" and body or nil)
  end
  math.randomseed(os.time())
end

function request()
  return requests[math.random(#requests)]
end
