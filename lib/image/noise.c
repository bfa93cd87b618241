#include "image/noise.h"

#include <math.h>

/* For the rounding of the pixels themselves. */
enum { ROUNDING = 6 };

/*
 * A decoder cuts off the ripples that would pass white or black. That moves every frequency, and
 * the mean brightness most. The amounts were found by comparing pages at qualities from 30 to 95.
 */
static float clipping(float mean_step, bool is_brightness)
{
    return 18 + mean_step / (is_brightness ? 1.F : 4.F);
}

struct noise noise_between(const struct row_reader *one, const struct row_reader *other)
{
    struct noise noise = {one->quanta[0][0] || other->quanta[0][0]};

    /* Files with the same steps have the same ripples. */
    bool alike = !memcmp(one->quanta, other->quanta, sizeof one->quanta);

    for (int table = 0; table < 2; table++) {
        const uint16_t *ours = one->quanta[table], *theirs = other->quanta[table];
        float mean = 0;
        for (int i = 0; i < QUANTA; i++)
            mean += (float)MAX(ours[i], theirs[i]) / QUANTA;
        for (int i = 0; i < QUANTA; i++)
            noise.most[table][i] = (float)(ours[i] + theirs[i]) / 2 + ROUNDING +
                                   (alike ? 0 : clipping(mean, !table && !i));
    }
    for (int wave = 0; wave < 8; wave++)
        for (int at = 0; at < 8; at++)
            noise.waves[wave][at] =
                (float)(cos((2 * at + 1) * wave * M_PI / 16) / (wave ? 2 : sqrt(8)));
    return noise;
}

static bool explains_block(const struct noise *noise, float block[8][8], const float *most)
{
    for (int down = 0; down < 8; down++) {
        float line[8] = {0};
        for (int y = 0; y < 8; y++)
            for (int x = 0; x < 8; x++)
                line[x] += block[y][x] * noise->waves[down][y];
        for (int across = 0; across < 8; across++) {
            float strength = 0;
            for (int x = 0; x < 8; x++)
                strength += line[x] * noise->waves[across][x];
            if (fabsf(strength) > most[down * 8 + across])
                return false;
        }
    }
    return true;
}

bool noise_explains(const struct noise *noise, const struct cell_gap *gap)
{
    float blocks[6][8][8] = {0};

    for (int y = 0; y < CELL; y++) {
        for (int x = 0; x < CELL; x++) {
            float red = gap->at[y][x][0], green = gap->at[y][x][1], blue = gap->at[y][x][2];
            float grey = 0.299F * red + 0.587F * green + 0.114F * blue;
            blocks[y / 8 * 2 + x / 8][y % 8][x % 8] = grey;
            blocks[4][y / 2][x / 2] += (blue - grey) / 1.772F / 4;
            blocks[5][y / 2][x / 2] += (red - grey) / 1.402F / 4;
        }
    }
    for (size_t i = 0; i < COUNT(blocks); i++)
        if (!explains_block(noise, blocks[i], noise->most[i >= 4]))
            return false;
    return true;
}
