// Paths and process names are arbitrary bytes; outputs need text.
#pragma once

#include <string>
#include <string_view>

namespace iopro {

// Valid UTF-8 for programs to read. NUL and each byte that is not UTF-8 become \xNN; a backslash
// that would read as one of those escapes becomes \x5c. All else is kept, newlines too.
std::string to_text(std::string_view bytes);

// For people: as to_text, and control characters become \n, \t or \xNN, so the result is one line
// that a terminal cannot take for an escape sequence.
std::string printable(std::string_view bytes);

// As printable, but backslashes stay: for a message, parts of which may be printable already.
std::string printable_message(std::string_view bytes);

// One word of a shell command, quoted only if it has to be. It is safe on a terminal.
std::string shell_word(std::string_view bytes);

// A field of RFC 4180, quoted only if it has to be, that a spreadsheet keeps as text. \xNN stands
// for a byte that is not UTF-8, a control character other than the newline, the start of what would
// read as a formula or a number, and a backslash that would read as such an escape.
std::string csv_field(std::string_view bytes);

}  // namespace iopro
