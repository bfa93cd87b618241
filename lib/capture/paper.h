/* The sizes of paper and its margins, as people write them. All are held in inches. */
#pragma once

struct paper {
    double width, height;
};

struct margins {
    double top, right, bottom, left;
};

/* A name, as "a4"; or two lengths, as "10x15cm" or "4inx6in". These fail with ERROR_USAGE. */
int paper_read(const char *text, struct paper *paper);

/* One to four lengths, in CSS's order, between spaces or commas. */
int paper_read_margins(const char *text, struct margins *margins);
