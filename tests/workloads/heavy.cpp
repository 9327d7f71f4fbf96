// Keeps a C++ compiler busy. COPIES scales the work.
#include <map>
#include <regex>
#include <string>
#include <unordered_map>
#include <vector>

#ifndef COPIES
#define COPIES 1
#endif

template <int Copy> struct Token {
    std::string text;
    bool operator<(const Token &other) const { return text < other.text; }
};

template <int Copy> std::size_t index_words(const std::vector<std::string> &words) {
    std::map<Token<Copy>, std::vector<int>> positions;
    std::unordered_map<std::string, Token<Copy>> seen;
    std::vector<Token<Copy>> tokens;
    for (const auto &word : words) {
        tokens.push_back({word});
        positions[tokens.back()].push_back(Copy);
        seen[word] = tokens.back();
    }
    std::stable_sort(tokens.begin(), tokens.end());
    if constexpr (Copy > 1) {
        return positions.size() + seen.size() + index_words<Copy - 1>(words);
    }
    return positions.size() + seen.size();
}

std::size_t count(const std::vector<std::string> &words) { return index_words<COPIES>(words); }
