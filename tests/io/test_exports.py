"""Tables as systems export them: unknown names, other encodings, bad rows and a case table."""

import csv
import multiprocessing

import pytest

import cotrace
from cotrace._utils.errors import OptionsNeeded
from tests.builders import words_of
from tests.io import exports
from tests.io.samples import EXPECTED, ROWS, events, text, workbook

CLEAN = text()


def proposed(read, content, name="log.csv", **options):
    with pytest.raises(OptionsNeeded) as caught:
        read(content, name, **options)
    return caught.value.options


def test_the_command_to_paste_answers_every_question_at_once(run, tmp_path):
    source = tmp_path / "my export.csv"
    content = text(exports.rows("French")[1:], delimiter=";") + "Total;;;;\n"
    source.write_bytes(content.encode("cp1252"))
    status, _, error = run("convert", source, tmp_path / "log.xes", "--encoding", "cp1252")
    assert status == 2
    program, *words = words_of(error.splitlines()[-1])
    assert (program, run(*words)[0]) == ("cotrace", 0)
    log = cotrace.read(tmp_path / "log.xes")
    assert (log.events, log.traces.named(0)[0]) == (len(exports.rows("French")) - 1, "Créée")
    assert "Total" in (tmp_path / "log-skipped-rows.csv").read_text()


@pytest.mark.parametrize("name", ["log.csv", "log.xlsx"])
def test_a_missing_header_loses_no_event(read, name):
    content = text(ROWS) if name == "log.csv" else workbook(log=ROWS)
    assert proposed(read, content, name, case_column="007")["header"] is False
    columns = {f"{role}_column": f"column {n}" for role, n in (("case", 1), ("activity", 2))}
    log = read(content, name, header=False, resource_column="column 4", **columns)
    assert events(log) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-32"])
def test_a_byte_order_mark_gives_the_encoding(read, encoding):
    mark = "\ufeff" if encoding.endswith("be") else ""
    assert events(read((mark + CLEAN).encode(encoding))) == EXPECTED


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", "Создать заявку,Согласовать,Закрыть"),
        ("cp1252", "Prüfen,Rückfrage stellen,Schließen"),
        ("cp1252", "Créée,Vérifiée,Expédiée à l'étranger"),
        ("cp1252", "Aprobación,Envío,Revisión del año"),
        ("cp1250", "Přijetí žádosti,Płatność"),
        ("cp1254", "Başvuru,Değerlendirme"),
        ("cp932", "確認する"),
        ("cp949", "접수 완료,검토 요청,승인"),
    ],
)
def test_no_encoding_is_guessed_and_the_right_one_shows_the_words(refusal, encoding, words):
    rows = [["case", "activity"], *([case, word] for case in "12" for word in words.split(","))]
    message = refusal(text(rows).encode(encoding))
    (line,) = [line for line in message.splitlines() if f" {encoding} (" in line]
    assert all(repr(word) in line for word in words.split(","))
    assert "If that is right" not in message


HEADER = "case,activity,timestamp,note,resource\n"
FULL = "1,a,2024-01-19 08:00,,r\n1,b,2024-01-19 09:00,,r\n"


@pytest.mark.parametrize(
    ("content", "row"),
    [
        (HEADER + FULL + "2,a,2024-01-1", 4),
        (HEADER + FULL + "2,a,2024-01-1\n" + FULL, 4),
        (HEADER + FULL + "2,ab", 4),
        (HEADER + FULL + "1,b,2024-01-19 10:00,called\nno answer,r\n" + FULL, 5),
        (HEADER + '1,a,2024-01-19 07:00,"x,\ny",\n\n' + FULL + "no answer,r\n", 6),
        ("case,activity,timestamp\n1,a,2024-01-19\n1,b,2024-01-20\n1,c,2024-01-2", 4),
        ("case,activity,note,x,y\n1,a,,,\n1,b,one\ntwo,x,y\n2,a,,,\n", 4),
        (HEADER + FULL + ",job,2024-01-19 10:00,,\n", 4),
        (HEADER + FULL + "1,c,2024-01-19 10:00,well, late,r\n", 4),
    ],
)
def test_a_row_that_is_cut_or_shifted_is_named_or_set_aside(read, refusal, content, row):
    assert f"row {row} " in refusal(content)
    log = read(content, **proposed(read, content))
    assert "skipped 1 row that cannot be events" in log.notices
    assert set(log.case_ids) <= {"1", "2"}


def test_other_short_rows_are_counted(read):
    log = read(
        HEADER + FULL + '2,a,2024-01-19 10:00\n2,b,2024-01-19 11:00,"a,b"\n' + FULL + "2,a\n"
    )
    assert log.notices[0] == "kept 3 rows with fewer values than the header: row 4, row 5, row 8"
    assert log.traces.named(1) == ["a", "b", "a"]


def test_skipped_rows_are_written_beside_the_result(read, tmp_path):
    log = read(CLEAN + ",=job,2024-01-01 10:00:00,,\n", skip_bad_rows=True)
    cotrace.cluster(log, k=2).save(tmp_path / "out", report=False)
    (row,) = csv.DictReader((tmp_path / "out" / "skipped-rows.csv").read_text().splitlines())
    assert (row["activity"], row["place"]) == ("'=job", "row 8")
    assert "no case id" in row["problem"]


@pytest.mark.parametrize("name", ["log.csv", "log.xes"])
def test_a_case_table_is_joined_by_its_ids(read, tmp_path, name):
    read(CLEAN, "source.csv").write(tmp_path / name)
    (tmp_path / "cases.csv").write_text("Region;Order\nnorth;1e3\nsouth;007\nsouth;007\nwest;9\n")
    log = cotrace.read(tmp_path / name, cases=tmp_path / "cases.csv")
    assert log.case_attributes["Region"].values() == ["south", "", "north"]
    assert log.notices[-2:] == (
        "kept 1 case without a row in cases.csv",
        "passed over 1 case of cases.csv without events",
    )
    log.write(tmp_path / "joined.csv")
    again = cotrace.read(tmp_path / "joined.csv")
    assert again.case_attributes["Region"].values() == ["south", "", "north"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("case,kind\n007,a\n007,b\n", "row 2 and row 3 give the case '007' different values"),
        ("case,kind\n7,a\n", "no column has any of the log's case ids"),
        ("case,kind,x\n007,a,b,c\n", "row 2 has more values"),
    ],
)
def test_a_case_table_that_does_not_fit_is_refused(read, tmp_path, content, cause):
    (tmp_path / "cases.csv").write_text(content)
    with pytest.raises(cotrace.InputError, match=rf"cases\.csv: {cause}"):
        read(CLEAN, cases=tmp_path / "cases.csv")


@pytest.mark.parametrize("options", [{}, {"case_column": "ocel:type:order", "activity": "act"}])
def test_an_object_centric_table_is_refused(refusal, options):
    content = "act,ocel:type:order\nopen,['o1']\npack,\"['o1', 'o2']\"\n"
    assert "ocel_flattening" in refusal(content, **options)


@pytest.mark.parametrize("case", ["1E+12", "4.5E+11"])
def test_an_id_of_few_digits_and_an_exponent_was_rounded(refusal, case):
    assert "has rounded" in refusal(f"case,activity\n{case},a\n")


@pytest.mark.parametrize("gap", ["NA", "n.a.", "?", "(null)", "#DIV/0!", "unbekannt"])
def test_a_gap_among_numbers_leaves_them_numbers(read, gap):
    log = read("case,activity,amount\n" + "".join(f"1,a,{n}\n" for n in (gap, *range(12))))
    assert log.event_attributes["amount"].numbers[1:].tolist() == list(range(12))


def test_a_column_of_transitions_is_the_lifecycle(read):
    log = read("case,activity,status\n1,a,Start\n1,a,Complete\n")
    assert log.roles.activity == ("activity", "status")
    assert read("case,activity,status\n1,a,start\n1,b,late\n").roles.activity == ("activity",)


def test_a_workbooks_small_numbers_keep_their_digits(read):
    rows = [["case", "activity", "x"], [1, "a", 1e-12], [1, "b", 0], [1, "c", 0.1234567890123]]
    numbers = read(workbook(log=rows), "log.xlsx").event_attributes["x"].numbers
    assert numbers.tolist() == [1e-12, 0, 0.1234567890123]


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork")
def test_a_forked_worker_fails_at_once_with_the_remedy(read):
    path = read(CLEAN).path
    with multiprocessing.get_context("fork").Pool(1) as pool:
        work = pool.apply_async(cotrace.read, (path,))
        with pytest.raises(cotrace.InputError, match="spawn"):
            work.get(timeout=20)


@pytest.mark.parametrize("gap", ["#WERT!", "#DIV/0!", "k.A.", "NA"])
def test_a_word_among_decimal_commas_is_a_gap(read, gap):
    rows = [f"{case};a;{case},50" for case in range(20)]
    log = read("\n".join(["case;activity;amount", *rows, f"20;a;{gap}"]))
    assert log.event_attributes["amount"].numbers[:20].tolist() == [n + 0.5 for n in range(20)]


@pytest.mark.parametrize(
    "words", [("Beginn", "Ende"), ("STARTED", "COMPLETED"), ("inicio", "fin"), ("START", "STOP")]
)
def test_a_lifecycle_in_other_words_tells_working_time(read, words):
    rows = "case,activity,time,phase\n1,a,2024-03-14 09:00,{}\n1,a,2024-03-14 09:20,{}\n"
    assert read(rows.format(*words)).durations.working[-1] == 20 * 60


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("case,activity,time\n" + "1,a,2024-03-14 09:00\n" * 2 + "1,b,2024-03-1\n", "its time"),
        ("case,activity\n1,open\n1,close\n2,open\n2,clo", "within its activity"),
        ("case,activity,note\n1,a,called\nno answer, retry\n1,b,x\n", "row 3 has fewer"),
        ("case,activity\n1.234567e+17,a\n", "rounded"),
    ],
)
def test_a_stump_is_no_value(refusal, content, problem):
    assert problem in refusal(content)


def test_xes_names_the_times_that_it_does_not_use(read, refusal):
    log = '<log><trace><event><string key="concept:name" value="a"/>{}</event></trace></log>'
    assert "'event_ts'" in refusal(log.format('<int key="event_ts" value="1711368480"/>'), "a.xes")
    both = [
        f'<date key="time:{key}" value="2024-03-14T09:00:00Z"/>' for key in ("start", "timestamp")
    ]
    assert "did not use 'time:start'" in read(log.format("".join(both)), "b.xes").notices[0]


def test_words_for_one_transition_make_one_activity(read):
    rows = [f"{n},a,{word}" for n, word in enumerate(["complete", "Completed", "NULL", ""])]
    assert read("\n".join(["case,activity,lifecycle", *rows])).activity.names == ["a"]


def test_a_case_called_null_gets_a_notice(read):
    assert "2 events under a case id" in read("case,activity\n1,a\nNULL,a\nNULL,a\n").notices[0]
