// Exits with 0 if C++'s arrays have what the launches wrote.
#include <vector>

extern "C" void take_steps(const char *name, int *words, int count);

struct alignas(256) line {
    int words[64];
};

int main()
{
    const int count = 64 * 300;
    std::vector<int> vector(count);
    line *lines = new line[count / 64]();
    int local[count] = {};
    take_steps("vector", vector.data(), count);
    take_steps("new", lines->words, count);
    take_steps("local", local, count);
    vector.resize(3 * count);
    for (int i = 0; i < count; i++)
        if (vector[i] != 3 * i || lines[i / 64].words[i % 64] != 3 * i || local[i] != 3 * i)
            return 3;
    delete[] lines;
}
