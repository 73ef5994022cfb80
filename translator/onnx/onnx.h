// An earlier path of the headers below, which programs may still include.
#pragma once

#include "translator/onnx/target.h"
#include "translator/translate.h"
