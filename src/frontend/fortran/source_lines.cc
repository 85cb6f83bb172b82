/* Finds the line by which the user knows a loop. Only that needs the source's text. */
#include "generic.h"

#include <opts.h>
#include <toplev.h>

namespace weft
{

using lines = std::vector<string>;

/* In lower case, and from 1. A file that cannot be read has none. */
static const lines &lines_of(const char *path)
{
    static std::map<string, lines> files;
    lines &all = files[path];
    FILE *file = all.empty() ? fopen(path, "r") : nullptr;
    if (!file) return all;
    all.resize(2);
    for (int c; (c = getc(file)) != EOF;)
        if (c == '\n')
            all.emplace_back();
        else if (c != '\r')
            all.back() += char(TOLOWER(c));
    fclose(file);
    return all;
}

static bool is_fixed_form()
{
    const char *dot = strrchr(main_input_filename, '.');
    bool is_fixed = dot && is_among(dot + 1, "f F for FOR ftn FTN fpp FPP");
    for (unsigned k = 0; k < save_decoded_options_count; k++) {
        if (save_decoded_options[k].opt_index == OPT_ffixed_form) is_fixed = true;
        if (save_decoded_options[k].opt_index == OPT_ffree_form) is_fixed = false;
    }
    return is_fixed;
}

/* A line without its blanks and its comment. */
static string code_of(const string &line)
{
    if (line.empty() || line[0] == '#' || (is_fixed_form() && strchr("c*", line[0]))) return "";
    string code;
    char quote = 0;
    for (const char c : line) {
        if (c == '!' && !quote) break;
        if (c == '\'' || c == '"') quote = !quote ? c : quote == c ? 0 : quote;
        if (!ISSPACE(c)) code += c;
    }
    return code;
}

ir_place place_of(location_t at)
{
    const expanded_location found = expand_location(at);
    return found.file && found.line > 0 ? ir_place{found.file, found.line, 0} : ir_place{};
}

ir_place start_of_statement(location_t at)
{
    ir_place place = place_of(at);
    if (!place.line) return place;
    const lines &all = lines_of(place.file);
    for (int before = place.line - 1; before > 0 && size_t(place.line) < all.size(); before--) {
        const string code = code_of(all[before]), &own = all[place.line];
        if (code.empty()) continue;
        const bool is_continued =
            is_fixed_form() ? own.find_first_not_of(' ') == 5 && own[5] != '0' : code.back() == '&';
        if (!is_continued) break;
        place.line = before;
    }
    return place;
}

ir_place statement_from(ir_place place)
{
    if (!place.line) return place;
    const lines &all = lines_of(place.file);
    for (size_t line = place.line; line < all.size(); line++)
        if (!code_of(all[line]).empty()) return {place.file, int(line), 0};
    return place;
}

} // namespace weft
