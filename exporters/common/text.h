// Paths and process names are arbitrary bytes; outputs need text.
#pragma once
