/* Registers one kernel file's device image with LLVM's OpenMP library, as Clang 14 does for a whole
 * program when it links. weftcc compiles this file by itself, and defines the four bounds. */
#ifndef WEFT_DETAIL_IMAGE_H
#define WEFT_DETAIL_IMAGE_H

#include <stdint.h>

extern __attribute__((visibility("hidden"))) char weft_own_image[], weft_own_image_end[],
    weft_own_entries[], weft_own_entries_end[];

/* libomptarget's __tgt_device_image and __tgt_bin_desc. */
static struct weft_image {
    void *start, *end, *entries, *entries_end;
} weft_image = {weft_own_image, weft_own_image_end, weft_own_entries, weft_own_entries_end};

static struct weft_images {
    int32_t count;
    struct weft_image *images;
    void *entries, *entries_end;
} weft_images = {1, &weft_image, weft_own_entries, weft_own_entries_end};

void __tgt_register_lib(struct weft_images *images);
void __tgt_unregister_lib(struct weft_images *images);

/* The image is there for the program's own constructors and destructors. */
__attribute__((constructor(101))) static void weft_register_image(void)
{
    __tgt_register_lib(&weft_images);
}

__attribute__((destructor(101))) static void weft_unregister_image(void)
{
    __tgt_unregister_lib(&weft_images);
}

#endif
