"""A field of very many digits must not wrap around to an ordinary date."""


def test_a_year_out_of_range_is_null_in_pig(tenon, tmp_path):
    (tmp_path / "days").write_text("584556019-01-01\n")
    script = f"""a = LOAD '{tmp_path}/days' AS (s:chararray);
        b = FOREACH a GENERATE ToDate(s, 'yyyy-MM-dd'); DUMP b;"""
    assert tenon("pig", "-e", script).out == "()\n"


def test_a_field_of_more_than_nine_digits_is_null_in_hive(tenon):
    script = f"""SELECT unix_timestamp('-{"9" * 18}-01-01', 'u-MM-dd');
        SET hive.datetime.formatter=SIMPLE;
        SELECT unix_timestamp('{"9" * 18}00', '{"H" * 18}mm');
        SELECT unix_timestamp('{"0" * 17}100', '{"H" * 18}mm');"""
    assert tenon("hive", "-e", script).out.split() == ["NULL", "NULL", "3600"]
