// An earlier path of the headers below, which programs may still include.
#pragma once

#include "translator/python/target.h"
#include "translator/translate.h"
