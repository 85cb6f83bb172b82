/* HDF5 writes and reads arrays that are newer on the device, through each of its plain drivers. */
#if __has_include(<hdf5.h>) /* scripts/lint may run without it */
#include <hdf5.h>

#include "data.h"

int main(void)
{
    for (int way = 0; way < 3; way++) {
        uint32_t *x = data_new(way), *y = data_new(9);
        const hid_t access = H5Pcreate(H5P_FILE_ACCESS), layout = H5Pcreate(H5P_DATASET_CREATE);
        if (way == 1) H5Pset_fapl_stdio(access);
        if (way == 2) H5Pset_chunk(layout, 1, (hsize_t[]){WORDS / 4});
        const hid_t file = H5Fcreate("data.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
        const hid_t space = H5Screate_simple(1, (hsize_t[]){WORDS}, NULL);
        const hid_t set =
            H5Dcreate2(file, "x", H5T_NATIVE_UINT32, space, H5P_DEFAULT, layout, H5P_DEFAULT);
        REQUIRE(H5Dwrite(set, H5T_NATIVE_UINT32, H5S_ALL, H5S_ALL, H5P_DEFAULT, x) >= 0);
        REQUIRE(H5Dread(set, H5T_NATIVE_UINT32, H5S_ALL, H5S_ALL, H5P_DEFAULT, y) >= 0);
        REQUIRE(H5Dclose(set) >= 0 && H5Fclose(file) >= 0);
        REQUIRE(data_is_on_device(y, 0, WORDS, way));
    }
    return 0;
}
#endif
