#pragma once

#include "model/blob.h"
#include "symbols/image.h"

/* The same piece of the same build always gives the same blob. NULL if the file lacks the bytes, or
 * they are for a processor that we cannot decode. */
CalBlob *cal_write_code (CalImage *image, const CalPiece *piece);
