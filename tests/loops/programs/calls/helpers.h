typedef struct {
    int count;
    int *values;
} series;

typedef struct {
    int key, tag;
} pair;

int length_of(const series *s);
int weighed(const series *s, int k);
void tally(int *count);
int by_key(const void *a, const void *b);
