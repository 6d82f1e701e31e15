#include <stdio.h>

#include "common/base/numbers.h"
#include "tests/unit/scratch.h"

#define PAIR "2.5,1000\n4.5,3000\n"
#define MANY_ROWS 30000 /* enough for several pieces */

static const char *const spellings_of_pair[] = {
    "2.5,1000\n4.5,3000",
    "\uFEFF2.5,1000\r4.5,3000\r",
    "\uFEFFa,b\r\n2.5,1000\r\n\r\n4.5,3000",
    "a;b\n2,5;1000\n4,5;3000\n;\n",
    "2,5;1000\n4,5;3000\n",
    "2,5\t1000\n4,5\t3000\n",
    "2,5 1000,0\n4,5 3000,0\n",
    "\"2,5\",1000\n\"4,5\",3000\n",
    "sep=;\n2.5;1000\n4.5;3000\n",
    "a|b\n+2.5|1e3\n4.5|3E+3\n",
    "# made by a script\n\t2.5 \t 1e3\n  4.5   3E+3 \n# end",
    " 2.5 , 1000 \n \"4.5\" , \"3000\" \n",
    "2.5,1000,\n4.5,3000,\n",
    "a,b\n2.5,1000,\n4.5,3000,\n",
    "a,b,\n2.5,1000\n4.5,3000\n",
    "name,a,b\n\"Lee, \"\"Al\"\"\nJr\",2.5,1000\nZoë,4.5,3000\n",
    "5\" nail,2.5,1000\nscrew,4.5,3000\n",
    "2.5,1000,Action|Comedy\n4.5,3000,Drama|War\n",
    "Flat 1 2 3 x,2.5,1000\nFlat 4 5 6 y,4.5,3000\n",
    "day,a,b\n31.12.2024,2.5,1000\n2025-01-01 12:30,4.5,3000\n",
    "order,a,b\n#1001,2.5,1000\n#1002,4.5,3000\n",
    ",a,b\n0,2.5,1000\n1,4.5,3000\n",
    ",0,1\n0,2.5,1000\n1,4.5,3000\n",
    "Customer_ID,a,userId,b\n90001,2.5,7,1000\n17,4.5,8,3000\n",
    "# id,a,b\n1,2.5,1000\n2,4.5,3000\n",
    "a,unused,b\n2.5,,1000\n4.5,,3000\n",
    "Spring figures\n\na,b\n2.5,1000\n4.5,3000\n",
    "Spring figures,\n,\na,b\n2.5,1000\n4.5,3000\n",
    "Spring figures\na,b\n2.5,1000\n4.5,3000\n# the end\n",
    "#top 2.5 1000\n#2.5 7 7\n#made in 2024 2025\nlow 4.5 3000\n",
    "2.5,1000,Nan\n4.5,3000,Infinite\n",
    "\"a\" \"b\"\n\"1\" 2.5 1000\n\"2\" 4.5 3000\n",
    "     a     b\n0  2.5  1000\n1  4.5  3000\n",
    "name,a,b,tags\nx,2.5,1000,3;4;5;6\ny,4.5,3000,3;4;5;6\n",
    "name;a;b;tags\nx;2.5;1000;3,4,5,6,7\ny;4.5;3000;3,4,5,6,7\n",
    "dept,a,b,note\nOise,2.5,1000,Total\nSomme,4.5,3000,x\n",
    "name,a,b\nAverage,2.5,1000\nColgate Total,4.5,3000\n",
    "code,sku,a,b\nA12,SKU1234,2.5,1000\n12B,SKU1235,4.5,3000\n",
    "index,Unnamed: 0,CUSTOMERID,userid,humid,grid\n0,0,7,7,2.5,1000\n1,1,8,8,4.5,3000\n",
    ",,a,b\n0,0,2.5,1000\n0,1,4.5,3000\n",
    "seat,a,b\n12A,2.5,1000\n14A,4.5,3000\n",
    "seat,a,b\n12C,2.5,1000\n14F,4.5,3000\n",
    "postcode,a,b\n1012 AB,2.5,1000\n3511 LX,4.5,3000\n",
    "town,a,b\n10115 Berlin,2.5,1000\n75001 Paris,4.5,3000\n",
    "address,a,b\n1 Main St,2.5,1000\n2 Main St,4.5,3000\n",
    "address,a,b\n1 high street,2.5,1000\n2 high street,4.5,3000\n",
    "address,a,b\n1 rue Cler,2.5,1000\n2 rue Cler,4.5,3000\n",
    "floor,when,hour,a,b\n4th,12-Jan,5 pm,2.5,1000\n5th,13 Jan,6 pm,4.5,3000\n",
    "hash,file,period,a,b\n12abc,1.jpg,2023Q2,2.5,1000\n7fade,2.jpg,2024Q2,4.5,3000\n",
    "note,a,b\n3 items,2.5,1000\nlate,4.5,3000\n",
    "name,a,5 stars\nx,2.5,1000\ny,4.5,3000\n",
    "Date,a,b\n45123,2.5,1000\n45124.75,4.5,3000\n",
    "a;Geburtsdatum;b\n2,5;31000,5;1000\n4,5;;3000\n",
    "orderDate,a,created_at,b\n20240131,2.5,1700000000,1000\n20240201,4.5,1700000001,3000\n",
    "No.,date_of_birth,a,b\n1,1990-01-01,2.5,1000\n2,33000,4.5,3000\n",
    "Customer No.,a,account_number,b,Order #\n00017,2.5,7,1000,1\n00018,4.5,8,3000,2\n",
    "a,b\n0002.5,1000\n00004.5,3000\n",
    "date,due_date\n2.5,1000\n4.5,3000\n",
    "a,b\n2.500,1000\n4.500,3000\n",
    "a,b\n２．５,１０００\n４.５,３０００\n",
    "٢٫٥,١٠٠٠\n۴.۵,३०००\n",
    "a,rating,b\n2.5,5 stars,1000\n4.5,1 star,3000\n",
    "timestamp,a,b\n9999.5,2.5,1000\n10000,4.5,3000\n",
    "a,Timestamp (ms),b\n2.5,0,1000\n4.5,80000,3000\n",
    "Figures for 2024\na b\n2.5 1000\n4.5 3000\n",
};

START_TEST(every_spelling_gives_the_same_table)
{
    scratch_write_text("d.csv", spellings_of_pair[_i]);
    scratch_assert_rows(scratch_read("d.csv", NULL), PAIR);
}
END_TEST

static const struct {
    const char *text, *message;
} refusals[] = {
    {"", "d.csv: no rows"},
    {"a,b\n", "d.csv: no rows"},
    {"a,b\nx,y\n", "no column holds numbers"},
    {"a,b\n1,2\n4\n", "d.csv, line 3: 1 cell, but line 1 has 2"},
    {"a,b\r\n1,2\r\n\r\n4,5,6\r\n", "line 4: 3 cells"},
    {"x\n1,5\n2,5\n", "line 2: 2 cells"},
    {"a,b\n1,2\n4,8x\n", "line 3: column 2 (b): '8x' is not a number"},
    {"8x\n1\n2\n", "line 1: column 1: '8x'"},
    {"a,b\n1,n/a\n2,5\n", "line 2: column 2 (b): 'n/a' marks a missing value"},
    {"Al,NA\nBo,5\n", "line 1: column 2: 'NA'"},
    {"#N/A,1\n2,3\n", "line 1: column 1: '#N/A'"},
    {"1,2,\n3,4,5\n", "line 1: column 3: the cell is empty"},
    {"1\t2\t3\n4\t\t6\n", "line 2: column 2: the cell is empty"},
    {"x\n1\n\"\"\n2\n", "line 3: column 1 (x): the cell is empty"},
    {"1,nan\n2,3\n", "'nan' marks a missing value; fill it in, or pass --missing"},
    {"1,-inf\n", "'-inf' is not a finite number"},
    {"1,2\n3,1e999\n", "'1e999' is not a finite number"},
    {"a,b\n1,\"1,000.5\"\n2,\"3,000.5\"\n", "thousands"},
    {"a\tb\n1\t1,000\n2\t3,000\n", "thousands"},
    {"1 000\t2 000\n3 000\t4 000\n", "thousands"},
    {"a;b\n2,5;1.000\n4,5;3\n", "'1.000' has a point"},
    {"a,b\n1,$5\n2,$6\n", "'$5' is not a plain number"},
    {"a;b\n1;5,50 €\n2;6,00 €\n", "not a plain number"},
    {"a,b\n1,5%\n2,6%\n", "not a plain number"},
    {"a,b\n1,5 kg\n2,6 kg\n", "not a plain number"},
    {"[1, 2, 3]\n[4, 5, 6]\n", "not a plain number"},
    {"a,b\nkg,m\n1,2\n", "line 2: column 1 (a): 'kg'"},
    {"n,a\nx,1\ny,2\nTotal:,3\n", "line 4: 'Total:' marks a row of totals"},
    {"id,a\n1,1\n2,2\nTOTAL,3\n", "row of totals"},
    {"n,a\nx,1\n\"y,2\nz,3\n", "line 3"},
    {"1,500;2\n3,250;4\n", "line 1: the mark in '1,500' may separate thousands or decimals"},
    {"a;b\n999;1\n1.500;2\n", "line 3: the mark in '1.500'"},
    {"x,1,5\ny,2,6\nz,4,7\n\nYhteensä,7,18\n", "line 5: the last row is the sum of the others"},
    {"0,1,2\n0.5,7,3\n", "--header or --no-header"},
    {"land,2019,2020\nx,5,3\n", "--header or --no-header"},
    {"word,1,2\ncat,0.5,0.25\n", "--header or --no-header"},
    {"a,b\n1,$5k\n2,$6k\n", "not a plain number"},
    {"a,b\n1,1.5kg\n2,2.5kg\n", "not a plain number"},
    {"a;b\n1;kr 5\n2;kr 6\n", "not a plain number"},
    {"a,b\n1,2\n3,--4\n", "'--4'"},
    {"a,b\n1,2\n3,+-4\n", "'+-4'"},
    {"a,b\n1,2\n3,4\n(2 rows)\n", "line 4: 1 cell, but line 1 has 2: '(2 rows)'"},
    {"a,b\n-,kg\n1,2\n", "if this line holds units"},
    {"land,2000,2005,2010\nA,1.5,2,3\n", "--header or --no-header"},
    {"sample,400,410,425\nA,0.1,0.2,0.3\n", "--header or --no-header"},
    {",400,410,420\n0,0.1,0.2,0.3\n", "--header or --no-header"},
    {"store,1,2,3,4\nA,10,20,30,11\n", "--header or --no-header"},
    {"x,y\n1,2\n#N/A,#N/A\n", "line 3: column 1 (x): '#N/A'"},
    {"x,y\n1,2\n#DIV/0!,#DIV/0!\n", "line 3: column 1 (x): '#DIV/0!'"},
    {"x\n1\n#N/A\n", "line 3: column 1 (x): '#N/A'"},
    {"id,x,y\n#1,1,2\n#2,,\n", "line 3: column 2 (x): the cell is empty"},
    {"name,x,y\n# 1 Pizza,1,2\nb,3,4\n", "line 2: this may be a comment or a row"},
    {"a;1;2;9\nb;2;2;1\nc;9;9;3\nYhteensä;12;13;2,75\n", "the sum of the others"},
    {"n,a\nx,1\nTotal général,1\n", "row of totals"},
    {"n,a\nA,1\nA,2\nA Total,3\nB,9\n", "line 4: 'A Total' marks a row of totals"},
    {"n,a\nA,1\nB,2\nAverage,1.5\n", "line 4: the last row is labelled as an average"},
    {"404: Not Found", "no rows"},
    {"a,b\n1,12furlongs\n2,3chains\n",
     "line 2: column 2 (b): '12furlongs' is not a number; correct it, remove any unit"},
    {"a,b\n1,3.5 widgets\n", "remove any unit"},
    {"a;b\n1;3,5 Stück\n2;4,5 Kisten\n", "remove any unit"},
    {"a,b\n1,1 Box\n2,\n3,4 Boxes\n", "remove any unit"},
    {"a,b\n1,12V\n2,-5V\n", "'12V'"},
    {"a,b\n1,15K\n2,3M\n", "remove any unit"},
    {"a,b\n1,5 шт\n2,6 шт\n", "remove any unit"},
    {"a,b\n1,5个\n2,6个\n", "remove any unit"},
    {"a,b\n1,\"1,200 sq ft\"\n2,900 sq ft\n", "remove any unit"},
    {"a,b\n1,80 m2\n2,95 m2\n", "remove any unit"},
    {"a,b\n1,7 l/100km\n2,9 l/100km\n", "remove any unit"},
    {"a,b\n1,$15/month\n2,$9/month\n", "remove any unit"},
    {"a,b\n1,20°C\n", "not a plain number"},
    {"a,b\n1,NZ$5\n", "not a plain number"},
    {"a,b\n1,1.500\n2,12.000\n3,1.234.567\n", "line 4: column 2 (b): '1.234.567'"},
    {"a,b\n0.5,950\n0.25,1.234\n", "line 3: column 2 (b): the mark in '1.234'"},
    {"\"a\",\"b\"\n\"1\",\"1.500\"\n\"2\",\"12\"\n", "line 2: column 2 (b): the mark in '1.500'"},
    {"age\tpay\n30\t1.500\n41\t12.000\n52\t2.250\n", "line 2: column 2 (pay): the mark in '1.500'"},
    {"a,b\n1,１２円\n", "not a plain number"},
    {"zip,a\n０２１３４,2\n", "leading zeros"},
    {"a,1\nb,2\nc,4\nd,1\ne,2\nf,4\ng,1\nYhteensä,15\n", "line 8: the last row is the sum"},
    {"Day,Night\n45123,7\n", "'45123' may be a date"},
    {"Start Date Salary,a\n45123,7\n", "'45123' may be a date"},
    {"a,b\n1,104 PS\n2,90 HP\n3,75 PS\n4,60 PS\n5,88 PS\n6,91 PS\n7,05 PS\n8,70 PS\n", "any unit"},
    {"zip,a\n90210,1\n02134,2\n", "line 3: column 1 (zip): '02134' has leading zeros"},
    {"date,a\n45123,1\n7,2\n", "line 2: column 1 (date): '45123' may be a date"},
    {"a\tb\n1.500\t30\n950\t31\n", "line 2: column 1 (a): the mark in '1.500'"},
    {"x\r\n1\r\n\r\n2", "line 3: in a single column"},
    {"Net sales\n1 500\n12 400\n", "may be one number or several"},
    {"a,b\n1,12kg\n", "not a plain number"},
    {"a,b\n1,5 days\n", "not a plain number"},
    {"a;b\n1;12,50 лв.\n", "not a plain number"},
    {"a,b\n1,CHF12.50\n", "not a plain number"},
    {"a,b\n1,￥1200\n", "not a plain number"},
    {"0.1,0.2,3;4;5;6\n0.3,0.4,3;4;5;6\n", "--delimiter"},
    {"name,x\nA,1,5\nB,2,5\n", "line 2: 3 cells"},
    {"preis\n1,5\n1,6\n", "--decimal comma"},
    {"2 3\nw 0.1 0.2 0.3\nv 0.4 0.5 0.6\n", "word2vec"},
    {"a,7\n1,2\n", "pass --header"},
};

START_TEST(oddities_are_refused_with_their_place)
{
    scratch_write_text("d.csv", refusals[_i].text);
    scratch_assert_refused("d.csv", refusals[_i].message);
}
END_TEST

static const struct {
    const char *text, *warning;
} doubts[] = {
    {"a,Obs\n5,1\n3,2\n8,3\n1,4\n", "'Obs' counts up by one"},
    {"x,y\n1,1\n1,1\n1,1\n3,3\n", "sum of the others"},
    {"Title\na,b\n1,2\n", "above line 2"},
    {"1,2\n,\n3,4\n", "only separators, from line 2"},
    {"x,1\ny,2\nz,4\nYhteensä,7\n", "sum of the others"},
};

START_TEST(a_doubtful_reading_is_reported)
{
    scratch_write_text("d.csv", doubts[_i].text);
    const struct input *input = scratch_read("d.csv", NULL);
    ck_assert_uint_eq(input->warnings.count, 1);
    ASSERT_CONTAINS(input->warnings.items[0], doubts[_i].warning);
}
END_TEST

START_TEST(columns_are_named)
{
    scratch_write_text("d.csv", "id,\"a \"\"b\"\"\", paid ,name,\n1,2,3,x,y\n");
    const struct input *input = scratch_read("d.csv", NULL);
    ck_assert_uint_eq(input->column_names.count, 2);
    ck_assert_str_eq(input->column_names.items[0], "a \"b\"");
    ck_assert_str_eq(input->column_names.items[1], "paid");
    ck_assert_uint_eq(input->left_out_count, 3);
    ck_assert_str_eq(input->left_out[0].reason, "identifier");
    ck_assert_str_eq(input->left_out[1].name, "name");
    ck_assert_str_eq(input->left_out[2].name, "column 5");
    ck_assert_uint_eq(input->warnings.count, 0);
}
END_TEST

START_TEST(options_overrule_the_guesses)
{
    scratch_write_text("d.csv", "0:1:2\n5:7:3\n");
    struct input_options options = {.separator = ':', .header = HEADER_PRESENT};
    scratch_assert_rows(scratch_read("d.csv", &options), "5,7,3\n");
    options.header = HEADER_ABSENT;
    scratch_assert_rows(scratch_read("d.csv", &options), "0,1,2\n5,7,3\n");
}
END_TEST

START_TEST(parts_are_matched_by_name)
{
    scratch_write_text("a.csv", "a,n,b\n2.5,x,1000\n");
    scratch_write_text("b.csv", "B;A;N\n3000;4,5;y\n");
    scratch_write_text("bare.csv", "4.5,y,3000\n");
    scratch_write_text("none.csv", "n,b,a\n");
    scratch_write_text("other.csv", "a,n,c\n1,x,2\n");
    scratch_assert_rows(scratch_read("a.csv none.csv b.csv", NULL), PAIR);
    scratch_assert_rows(scratch_read("a.csv bare.csv", NULL), PAIR);
    scratch_write_text("denied.csv", "Access denied\n");
    scratch_assert_refused("a.csv denied.csv", "denied.csv: it has no rows");
    scratch_assert_refused("none.csv denied.csv a.csv", "'Access' is not the header of a.csv");
    scratch_write_text("two.csv", "1,2\n");
    scratch_assert_refused("denied.csv two.csv", "denied.csv: it has no rows");
    scratch_write_text("d.svm", "0 1:2\n");
    scratch_assert_refused("d.svm denied.csv", "denied.csv: it has no rows");
    scratch_write_text("cut.csv", "a,n");
    scratch_assert_refused("a.csv cut.csv", "cut.csv: it has no rows");
    scratch_assert_rows(scratch_read("none.csv a.csv b.csv", NULL), PAIR);
    scratch_write_text("gaps.csv", "NA,NA,NA\n");
    scratch_assert_refused("a.csv gaps.csv", "gaps.csv, line 1: column 1: 'NA'");
    scratch_assert_refused("a.csv other.csv", "other.csv: column 'b' of a.csv is missing");
}
END_TEST

/* Row r has the cell `early` before row `change`, then `late`, and after it the number r. */
static void write_long_file(const char *early, int change, const char *late)
{
    FILE *file = fopen("d.csv", "w");
    fputs("a,seq\n", file);
    for (int r = 0; r < MANY_ROWS; r++)
        fprintf(file, "%s,%d\n", r < change ? early : late, r);
    fclose(file);
}

static void assert_counts_rows(const struct input *input)
{
    ck_assert(input->rows == MANY_ROWS && input->columns == 1);
    int wrong = 0;
    for (int r = 0; r < MANY_ROWS; r++)
        wrong += ((const double *)input->parts->values)[r] != r;
    ck_assert_int_eq(wrong, 0);
}

START_TEST(pieces_may_begin_inside_quotes)
{
    write_long_file("\"x\n1,2\n3,4\n# y\n\"", MANY_ROWS / 2, "# a comment\nz");
    assert_counts_rows(scratch_read("d.csv", NULL));
}
END_TEST

START_TEST(a_column_is_judged_by_all_of_its_rows)
{
    write_long_file("1", MANY_ROWS / 25, "text");
    assert_counts_rows(scratch_read("d.csv", NULL));
    write_long_file("text", MANY_ROWS / 2, "1");
    scratch_assert_refused("d.csv", "line 2: column 1 (a): 'text'");
    write_long_file("", MANY_ROWS - 1, "1");
    scratch_assert_refused("d.csv", "line 2: column 1 (a): the cell is empty");
    write_long_file("1", MANY_ROWS - 1, "1x");
    scratch_assert_refused("d.csv", "line 30001: column 1 (a): '1x'");
    write_long_file("1", MANY_ROWS - 1, "\"1,5\"");
    const struct input *input = scratch_read("d.csv", &(struct input_options){.exclude = "seq"});
    ck_assert(value_at(VALUE_F64, input->parts->values, MANY_ROWS - 1) == 1.5);
}
END_TEST

START_TEST(a_counter_is_clustered_only_if_it_is_asked_for)
{
    write_long_file("7", MANY_ROWS / 2, "9");
    scratch_assert_refused("d.csv", "column 2 (seq): it counts the rows");
    ck_assert_uint_eq(scratch_read("d.csv", &(struct input_options){.columns = "a,seq"})->columns,
                      2);
    write_long_file("7", MANY_ROWS - 1, "7,0\n9");
    ck_assert_uint_eq(scratch_read("d.csv", NULL)->columns, 2);
}
END_TEST

static const struct {
    const char *header;
    double step; /* of the second column, or 0 for none */
    bool is_refused;
} counters[] = {{"Obs,a\n", 0, true},
                {"", 0, true},
                {"n,a\n", 0, true},
                {"x0,a\n", 0, false},
                {"Obs,a\n", 0.1, false}};

START_TEST(a_coordinate_or_a_grid_is_no_counter)
{
    FILE *file = fopen("d.csv", "w");
    fputs(counters[_i].header, file);
    for (int r = 1; r <= 200; r++)
        fprintf(file, "%d,%g\n", r, counters[_i].step ? r * counters[_i].step : r % 7);
    fclose(file);
    if (counters[_i].is_refused)
        scratch_assert_refused("d.csv", "it counts the rows");
    else
        ASSERT_CONTAINS(scratch_read("d.csv", NULL)->warnings.items[0], "counts up by one");
}
END_TEST

START_TEST(parts_are_judged_for_counters_as_one_file_is)
{
    const int rows_per_part = (const int[]){1, 7, 150}[_i / COUNT_OF(counters)];
    const size_t kind = _i % COUNT_OF(counters);
    ck_assert_int_eq(mkdir("parts", S_IRWXU), 0);
    for (int first = 1; first <= 200; first += rows_per_part) {
        char path[32];
        snprintf(path, sizeof path, "parts/%d.csv", first);
        FILE *file = fopen(path, "w");
        fputs(counters[kind].header, file);
        for (int r = first; r < first + rows_per_part && r <= 200; r++)
            fprintf(file, "%d,%g\n", r,
                    counters[kind].step ? r * counters[kind].step : r % 7 + 0.5);
        fclose(file);
    }
    if (counters[kind].is_refused)
        scratch_assert_refused("parts", "it counts the rows");
    else
        ck_assert_uint_eq(scratch_read("parts", NULL)->columns, 2);
    ck_assert_uint_eq(scratch_read("parts", &(struct input_options){.columns = "1,2"})->columns, 2);
    ck_assert_uint_eq(scratch_read("parts/1.csv parts/1.csv", NULL)->columns, 2);
}
END_TEST

START_TEST(a_line_end_translated_twice_is_no_blank_line_wherever_a_piece_ends)
{
    FILE *file = fopen("d.csv", "w");
    for (int r = 0; r < 4 * MANY_ROWS; r++)
        fprintf(file, "%d.5\r\r\n", r % 89);
    fclose(file);
    ck_assert_uint_eq(scratch_read("d.csv", NULL)->rows, 4 * (size_t)MANY_ROWS);
}
END_TEST

START_TEST(a_stray_separator_is_refused_however_late_its_column_shows_text)
{
    FILE *file = fopen("d.csv", "w");
    fputs("a,note\n", file);
    for (int r = 0; r < MANY_ROWS; r++)
        fputs("1,\n", file);
    fputs("1,,\n2,late\n", file);
    fclose(file);
    scratch_assert_refused("d.csv", "line 30002: 3 cells");
}
END_TEST

START_TEST(points_and_units_are_judged_by_all_rows)
{
    write_long_file("1.234", MANY_ROWS - 1, "950");
    scratch_assert_refused("d.csv", "line 2: column 1 (a): the mark in '1.234'");
    write_long_file("950", MANY_ROWS - 1, "1.234");
    scratch_assert_refused("d.csv", "line 30001: column 1 (a): the mark in '1.234'");
    FILE *file = fopen("d.csv", "w");
    for (int r = 0; r < MANY_ROWS; r++) /* no piece has enough different numbers */
        fprintf(file, "%dfurlongs,7\n", 12 + r / (MANY_ROWS / 10));
    fputs("unknown,7\n", file);
    fclose(file);
    scratch_assert_refused("d.csv", "line 1: column 1: '12furlongs'");
    write_long_file("1012 AB", MANY_ROWS - 1, "1012 AC");
    assert_counts_rows(scratch_read("d.csv", NULL));
}
END_TEST

static const struct {
    const char *text, *rows;
} plain_numbers[] = {
    {"3,1.500\n4,12.125\n5,2.000\n", "3,1.5\n4,12.1250\n5,2\n"},
    {"1.500,2.000\n3.000,4.250\n5.000,6.000\n", "1.5,2\n3,4.25\n5,6\n"},
    {"3,1.500\n4,0.250\n5,2.000\n", "3,1.5\n4,0.25\n5,2\n"},
    {"drive,a\n2WD,1\n4WD,3\n2WD,9\n4WD,2\n", "1\n3\n9\n2\n"},
    {"3,1.500\n4,12.250\n5,2.000\n", "3,1.5\n4,12.25\n5,2\n"},
    {"body,a\n3 doors,1\n5 doors,3\n3 doors,9\n5 doors,2\n", "1\n3\n9\n2\n"},
    {"−1.5,－２\n", "-1.5,-2\n"},
    {"timestamp_count,a\n7,1\n", "7,1\n"},
    {"07,0930\n", "7,930\n"},
    {"1.125\n5\n", "1.1250\n5\n"},
    {"1.125\n950\n2.5\n", "1.1250\n950\n2.5\n"},
    {"1.125\n950.0\n", "1.1250\n950\n"},
    {"1.500\n0\n-999\n", "1.5\n0\n-999\n"},
    {"spend_to_date,candidate,days_since_date\n45123,45124,45125\n", "45123,45124,45125\n"},
};

START_TEST(plain_numbers_raise_no_doubt)
{
    scratch_write_text("d.csv", plain_numbers[_i].text);
    scratch_assert_rows(scratch_read("d.csv", NULL), plain_numbers[_i].rows);
}
END_TEST

START_TEST(a_date_is_clustered_only_if_it_is_asked_for)
{
    scratch_write_text("d.csv", "Signup Date,a\n45123,1\n");
    ck_assert_str_eq(scratch_read("d.csv", NULL)->left_out->reason, "date");
    scratch_assert_rows(scratch_read("d.csv", &(struct input_options){.columns = "1-2"}),
                        "45123,1\n");
}
END_TEST

static const struct {
    const char *text, *outcome;
} amounts[] =
    {
        {"a,b\n\"$1,234.50\",5%\n-$2,12.5 %\n($3),+1%\n $ -   ,0%\n",
         "1234.5,5\n-2,12.5\n-3,1\n0,0\n"},
        {"a;b\n1.234,50 €;1.500\n2,00 €;950\n3- €;1.234.567\n", "1234.5,1500\n2,950\n-3,1234567\n"},
        {"a\tb\n1 234\t12,34,567\n5\u00A0000\t1e3\n−7\t1'000.5\n",
         "1234,1234567\n5000,1000\n-7,1000.5\n"},
        {"a,b\n１２円,\"１，２３４．５\"\n", "12,1234.5\n"},
        {"a,seat,b\n3kg,12A,CHF 5\n4.5 kg,14C,CHF 6\n", "3,5\n4.5,6\n"},
},
  bad_amounts[] = {
      {"a,b\n$5,1\n€6,2\n", "line 3: column 1 (a): '€6' differs from the column's other"},
      {"a,b\n5kg,1\n500g,2\n", "'500g' differs"},
      {"a,b\n50%,1\n0.5,2\n", "'0.5' differs"},
      {"a,b\n0.5,1\n50%,2\n", "'50%' differs"},
      {"a,b\n<5,1\n", "'<5' is no amount"},
      {"a,b\n1.5,950 €\n2.5,1.234 €\n", "the mark in '1.234 €'"},
      {"a,b\nINV 007,1\n", "is no amount"},
      {"a,b\n-(5),1\n", "is no amount"},
      {"a\tb\n1,5%\t1\n", "'1,5%' is no amount with a decimal point"},
      {"a\tb\n0,125\t1\n", "is no amount with a decimal point"},
      {"a\tb\n1234,567%\t1\n", "is no amount with a decimal point"},
      {"a;b\n$1.5;1\n", "is no amount with a decimal comma"},
      {"a;b\n$1,500;1\n", "for thousands --formatted --decimal point"},
      {"a,b\n1.500 €,1\n", "for thousands --formatted --decimal comma"},
      {"a,b\n12furlongs,1\n", "remove any unit"},
};

static const struct input_options formatted = {.formatted = true};

START_TEST(amounts_are_read_on_request)
{
    scratch_write_text("d.csv", amounts[_i].text);
    scratch_assert_rows(scratch_read("d.csv", &formatted), amounts[_i].outcome);
}
END_TEST

START_TEST(amounts_must_be_clear_and_alike)
{
    scratch_write_text("d.csv", bad_amounts[_i].text);
    scratch_assert_refused_with("d.csv", &formatted, bad_amounts[_i].outcome);
}
END_TEST

START_TEST(a_dress_holds_across_pieces)
{
    static const char *const pairs[][2] = {{"$10000", "£1"}, {"$10000", "1"}, {"10000.5", "$1"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        write_long_file(pairs[i][0], MANY_ROWS - 2, pairs[i][1]);
        scratch_assert_refused_with("d.csv", &formatted, "line 30000: column 1 (a)");
    }
}
END_TEST

START_TEST(a_dress_holds_across_parts)
{
    scratch_write_text("kg.csv", "a,b\n1,2 kg\n");
    scratch_write_text("more.csv", "b,a\n4kg,3\n");
    scratch_write_text("lb.csv", "b,a\n4 lb,3\n");
    scratch_write_text("plain.csv", "3,4\n");
    scratch_assert_rows(scratch_read("kg.csv more.csv", &formatted), "1,2\n3,4\n");
    scratch_assert_refused_with("kg.csv lb.csv", &formatted, "lb.csv, line 2: column 1 (b)");
    scratch_assert_refused_with("kg.csv plain.csv", &formatted, "'4' differs");
}
END_TEST

START_TEST(totals_are_skipped_on_request)
{
    const struct input_options options = {.totals = TOTALS_SKIP};
    scratch_write_text("d.csv",
                       "id,n,a,b\n1,x,2.5,1000\n,Subtotal,$2.5,\n2,y,4.5,3000\nTotal,,7,4000\n");
    const struct input *input = scratch_read("d.csv", &options);
    scratch_assert_rows(input, PAIR);
    ASSERT_CONTAINS(input->warnings.items[0], "2 rows of totals, from line 3");
    write_long_file("Total,1\nx", MANY_ROWS / 2, "y");
    assert_counts_rows(scratch_read("d.csv", &options));
}
END_TEST

START_TEST(what_we_write_is_not_in_doubt)
{
    scratch_write_text("d.csv", "1.1250\n950\n");
    scratch_assert_rows(scratch_read("d.csv", NULL), "1.1250\n950\n");
}
END_TEST

START_TEST(what_is_in_doubt_can_be_settled)
{
    scratch_write_text("d.csv", "1,500\n3,250\n");
    scratch_assert_rows(scratch_read("d.csv", &(struct input_options){.decimal_mark = ','}),
                        "1.5\n3.25\n");
    scratch_write_text("d.csv", "1.500;2\n");
    scratch_assert_rows(scratch_read("d.csv", &(struct input_options){.decimal_mark = '.'}),
                        "1.5,2\n");
    scratch_write_text("d.csv", "1.500,2\n950,3\n");
    scratch_assert_rows(scratch_read("d.csv", &(struct input_options){.decimal_mark = '.'}),
                        "1.5,2\n950,3\n");
    const struct input_options thousands = {.decimal_mark = ',', .formatted = true};
    scratch_write_text("d.csv", "a,b\n1.500,2\n950,3\n7,1.000\n");
    scratch_assert_rows(scratch_read("d.csv", &thousands), "1500,2\n950,3\n7,1000\n");
    scratch_write_text("d.csv", "00012,2\n");
    scratch_assert_rows(scratch_read("d.csv", &(struct input_options){.columns = "1-2"}), "12,2\n");
    scratch_write_text("d.csv", "sum 1 2\ntotal 3 4\n");
    scratch_assert_rows(scratch_read("d.csv", &(struct input_options){.totals = TOTALS_KEEP}),
                        "1,2\n3,4\n");
    scratch_write_text("d.csv", "0,0\n0,2\n10,0\n10,2\n");
    ck_assert_uint_eq(scratch_read("d.csv", NULL)->warnings.count, 0);
}
END_TEST

START_TEST(the_decimal_mark_holds_across_pieces)
{
    FILE *file = fopen("d.csv", "w");
    for (int r = 1; r <= 4 * MANY_ROWS; r++)
        fprintf(file, "%d;%s\r\n", r, r == 10 ? "0,5" : r == 4 * MANY_ROWS ? "0.5" : "7");
    fclose(file);
    scratch_assert_refused("d.csv", "line 120000: column 2: '0.5' has a point");
}
END_TEST

/* Several windows, so that some end within quotes. */
START_TEST(windows_may_end_inside_quotes)
{
    char cell[512] = " \"";
    memset(cell + 2, '\n', 500);
    cell[502] = '"';
    FILE *file = fopen("d.csv", "w");
    for (int r = 0; r < MANY_ROWS; r++)
        fprintf(file, _i ? "  %d x %s\n" : "%d,x,%s\n", r, cell);
    fclose(file);
    assert_counts_rows(scratch_read("d.csv", NULL));
}
END_TEST

void add_tests(TCase *tests)
{
    scratch_attach(tests);
    tcase_add_loop_test(tests, every_spelling_gives_the_same_table, 0, COUNT_OF(spellings_of_pair));
    tcase_add_loop_test(tests, oddities_are_refused_with_their_place, 0, COUNT_OF(refusals));
    tcase_add_loop_test(tests, a_doubtful_reading_is_reported, 0, COUNT_OF(doubts));
    tcase_add_loop_test(tests, plain_numbers_raise_no_doubt, 0, COUNT_OF(plain_numbers));
    tcase_add_test(tests, points_and_units_are_judged_by_all_rows);
    tcase_add_test(tests, a_date_is_clustered_only_if_it_is_asked_for);
    tcase_add_loop_test(tests, amounts_are_read_on_request, 0, COUNT_OF(amounts));
    tcase_add_loop_test(tests, amounts_must_be_clear_and_alike, 0, COUNT_OF(bad_amounts));
    tcase_add_test(tests, a_dress_holds_across_pieces);
    tcase_add_test(tests, a_dress_holds_across_parts);
    tcase_add_loop_test(tests, a_coordinate_or_a_grid_is_no_counter, 0, COUNT_OF(counters));
    tcase_add_loop_test(tests, parts_are_judged_for_counters_as_one_file_is, 0,
                        3 * COUNT_OF(counters));
    tcase_add_test(tests, a_line_end_translated_twice_is_no_blank_line_wherever_a_piece_ends);
    tcase_add_test(tests, a_counter_is_clustered_only_if_it_is_asked_for);
    tcase_add_test(tests, totals_are_skipped_on_request);
    tcase_add_test(tests, what_we_write_is_not_in_doubt);
    tcase_add_test(tests, a_stray_separator_is_refused_however_late_its_column_shows_text);
    tcase_add_test(tests, columns_are_named);
    tcase_add_test(tests, what_is_in_doubt_can_be_settled);
    tcase_add_test(tests, the_decimal_mark_holds_across_pieces);
    tcase_add_loop_test(tests, windows_may_end_inside_quotes, 0, 2);
    tcase_add_test(tests, options_overrule_the_guesses);
    tcase_add_test(tests, parts_are_matched_by_name);
    tcase_add_test(tests, pieces_may_begin_inside_quotes);
    tcase_add_test(tests, a_column_is_judged_by_all_of_its_rows);
}
