/* What the generated loops and the driver that chains them know of each other. */
#ifndef WEFT_TESTS_FUSION_LOOPS_H
#define WEFT_TESTS_FUSION_LOOPS_H

enum { INPUTS = 3, OUTPUTS = 2, MOST_REACH = 3, TABLE_LENGTH = 2048 };

/* Arrays have nx * ny * nz cells. A loop goes from lo to below hi, or along a face of that box. */
struct call {
    int nx, ny, nz;
    int lo[3], hi[3];
    double *out[OUTPUTS];
    const double *in[INPUTS];
    const double *table;
    double k;
};

enum result { NO_RESULT, EXACT_RESULT, ROUNDED_RESULT };

struct loop {
    double (*run)(const struct call *call);
    int dimensions;     /* or 0 for any */
    int reach;          /* beyond the box, in each of those */
    unsigned pointwise; /* a bit for each input that may also be an output */
    enum result result;
    int weight; /* how often it is picked */
};

extern const struct loop loops[];
extern const int loop_count;

#endif
