-- Calls `leaf` after each way in which Lua leaves or suspends a call. Only `leaf` has the op BXOR.
local function leaf(n) local x = n ~ n return x end
local function thrower() leaf(1) error("thrown") end
local function countdown(n) if n == 0 then return leaf(n) end return countdown(n - 1) end
local function generator()
  pcall(function() coroutine.yield() error("after a yield") end)
  leaf(1)
end
local resume = coroutine.wrap(generator)
resume()
pcall(thrower)
resume()
countdown(5)
string.gsub("a", "a", function() leaf(1) end)
