/* The three games as a C programmer would write them for speed: xoshiro256++ held in
   registers, one word a roll, and a multiplication and a table in place of division. */
#include <stdint.h>

typedef struct { uint64_t a, b, c, d; } Dice;

static inline uint64_t turn(uint64_t x, int k) { return x << k | x >> (64 - k); }

static inline unsigned below(Dice *s, unsigned n) {
    uint64_t word = turn(s->a + s->d, 23) + s->a, shifted = s->b << 17;
    s->c ^= s->a; s->d ^= s->b; s->b ^= s->c; s->a ^= s->d;
    s->c ^= shifted; s->d = turn(s->d, 45);
    return (unsigned)((__uint128_t)word * n >> 64);
}

static const Dice SEED = {0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 1};
static const uint8_t TOTAL[36] = {2, 3, 4, 5, 6, 7, 3, 4, 5, 6, 7,  8,  4, 5, 6, 7,  8,  9,
                                  5, 6, 7, 8, 9, 10, 6, 7, 8, 9, 10, 11, 7, 8, 9, 10, 11, 12};

static inline int round_won(Dice *s) {
    unsigned point = TOTAL[below(s, 36)];
    if (1u << point & (1 << 2 | 1 << 3 | 1 << 7 | 1 << 11 | 1 << 12))
        return (point == 7) | (point == 11);
    unsigned total, ends = 1u << point | 1u << 7;
    do total = TOTAL[below(s, 36)]; while (!(ends >> total & 1));
    return total == point;
}

int64_t rounds(int64_t n) {
    Dice s = SEED;
    int64_t wins = 0;
    while (n--) wins += round_won(&s);
    return wins;
}

int64_t walks(int64_t n) {
    Dice s = SEED;
    int64_t games = 0;
    while (n--)
        for (int balance = 100; balance > 0 && balance < 200; games++)
            balance += 2 * round_won(&s) - 1;
    return games;
}

int64_t three_dice(int64_t n) {
    uint8_t twice[216]; /* the face that a roll shows twice, or 6 */
    for (int i = 0; i < 216; i++) {
        int a = i / 36, b = i / 6 % 6, c = i % 6;
        twice[i] = a == b || a == c ? a : b == c ? b : 6;
    }
    Dice s = SEED;
    int64_t wins = 0;
    while (n--) {
        unsigned number = below(&s, 6);
        for (int tries = 0; tries < 5; tries++)
            if (twice[below(&s, 216)] == number) { wins++; break; }
    }
    return wins;
}
