/* Launches one kernel on each GPU of the mock driver that the arguments name. */
#include "kernels.weft.h"
#include "mock.h"

int main(int argc, char **argv)
{
    double x = 1, y = 0;
    WEFT_CHECK(weft_buffer_wrap(&x, sizeof x));
    WEFT_CHECK(weft_buffer_wrap(&y, sizeof y));
    for (int k = 1; k < argc; k++) {
        weft_queue *queue;
        WEFT_CHECK(weft_queue_create(argv[k], 0, &queue));
        WEFT_CHECK(scale_launch(queue, weft_range1(0, 1), 2, &x, &y));
        weft_queue_release(queue);
    }
    WEFT_CHECK(weft_buffer_unwrap(&x));
    WEFT_CHECK(weft_buffer_unwrap(&y));
    printf("%d launched\n", mock_cuda.launches);
    return 0;
}
