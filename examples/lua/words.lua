-- Finds the words of a made-up text that are nearly the same, and the commonest ones.
-- By design, most of its time goes to `distance`.

local function random_word(random)
  local letters = {}
  for at = 1, random(3, 9) do
    letters[at] = string.char(random(97, 108))
  end
  return table.concat(letters)
end

local function make_text(count)
  math.randomseed(1)
  local vocabulary, words = {}, {}
  for at = 1, 2000 do
    vocabulary[at] = random_word(math.random)
  end
  for at = 1, count do
    words[at] = vocabulary[math.random(math.random(#vocabulary))]
  end
  return table.concat(words, " ")
end

local function each_word(text)
  return coroutine.wrap(function()
    for word in text:gmatch("%a+") do
      coroutine.yield(word)
    end
  end)
end

local function rank(text)
  local counts, words = {}, {}
  for word in each_word(text) do
    if not counts[word] then
      words[#words + 1] = word
    end
    counts[word] = (counts[word] or 0) + 1
  end
  table.sort(words, function(a, b)
    return counts[a] > counts[b] or counts[a] == counts[b] and a < b
  end)
  return words
end

-- The fewest edits that turn one list of letters into another.
local function distance(a, b)
  local row = {}
  for j = 0, #b do
    row[j] = j
  end
  for i = 1, #a do
    local diagonal = row[0]
    row[0] = i
    for j = 1, #b do
      local best = a[i] == b[j] and diagonal or diagonal + 1
      diagonal = row[j]
      if diagonal < best then best = diagonal + 1 end
      if row[j - 1] < best then best = row[j - 1] + 1 end
      row[j] = best
    end
  end
  return row[#b]
end

local function count_neighbours(words, limit)
  local letters, found = {}, 0
  for at = 1, math.min(limit, #words) do
    letters[at] = { words[at]:byte(1, -1) }
    for other = 1, at - 1 do
      if distance(letters[at], letters[other]) <= 2 then
        found = found + 1
      end
    end
  end
  return found
end

local size = tonumber(arg[1]) or 600
local words = rank(make_text(size * 500))
print(words[1], count_neighbours(words, size))
