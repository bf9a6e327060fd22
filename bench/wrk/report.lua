-- Ends wrk's output with one line of JSON.
--
-- No script defines response(): it makes wrk copy every body, on cores that the server needs.
-- The driver checks the count of error statuses and the total of bytes instead.

function done(summary, latency)
  local errors = summary.errors
  print(string.format(
    '{"replies":%d,"bytes":%.0f,"seconds":%f,"p99_ms":%f,"refused":%d,"broken":%d}',
    summary.requests, summary.bytes, summary.duration / 1e6, latency:percentile(99) / 1e3,
    errors.status, errors.connect + errors.read + errors.write + errors.timeout))
end
