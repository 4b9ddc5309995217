#include "exporters/common/text.h"
