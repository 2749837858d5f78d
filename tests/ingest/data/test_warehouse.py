"""The example's traps get the verdicts that its README promises, on every engine."""

import pytest

from examples.warehouse import build as warehouse
from graph.model.data import Amount, Reconciliation
from graph.model.join_verdicts import judge_reconciliation
from ingest.data.reconciling import reconcile
from ingest.data.sources import connect
from tests.ingest.data.databases import grades, join

FROM_THE_DATA = {
    "dim_khxx.qybm -> dim_qy.qybm": "verified",
    "dim_qy.sjbm -> dim_qy.qybm": "verified",
    "dwd_bg.(gxh, lxbm) -> dim_gx.(gxh, lxbm)": "verified",
    "dwd_bg.gdh -> dwd_scgd.id": "verified",
    "dwd_bg.gxh -> dim_gx.gxh": "refused",
    "dwd_bg.pch -> ods_pc.pch": "refused",
    "dwd_scgd.f03 -> t_a07.id": "verified",
    "dwd_scgd.khbh -> dim_khxx.khbh": "verified",
    "dwd_scgd_kz.gdid -> dwd_scgd.id": "candidate",
    "ods_zj.gdid -> dwd_scgd.id": "gap",
    "维修 记录.产线编号 -> t_a08.id": "verified",
}


def test_the_traps(engine):
    location = engine.run("begin", *warehouse.statements(comment_on=engine.name != "sqlite"), "commit")
    assert grades(location) == FROM_THE_DATA

    in_code = [join("dwd_scgd.id", "dwd_scgd_kz.gdid", "code"), join("T_A07.ID", "维修 记录.产线编号", "code")]
    assert grades(location, in_code) == FROM_THE_DATA | {
        "dwd_scgd_kz.gdid -> dwd_scgd.id": "verified",
        "维修 记录.产线编号 -> t_a07.id": "verified",
        "维修 记录.产线编号 -> t_a08.id": "candidate",
    }

    summary = Amount(table="dws_rcl", value="hgsl", grain=["tjrq"])
    with connect(location) as database:
        detail = Amount(table="dwd_bg", value="hgsl", grain=["day(bgsj)"])
        figures = reconcile(database, Reconciliation(summary=summary, detail=detail))
    assert (figures.groups, figures.differing, figures.only_in_summary, figures.only_in_detail) == (60, 2, 0, 1)
    assert [each.grain[0] for each in figures.worst] == [warehouse.LOST_DAY, *warehouse.STALE_DAYS]
    assert judge_reconciliation(figures).grade == "refused"


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_the_traps_in_files(tmp_path, form):
    assert grades(warehouse.build(tmp_path, form)) == {
        "客户信息表.区域编码 -> 区域.区域编码": "verified",
        "区域.上级编码 -> 区域.区域编码": "verified",
        "报工明细.(工序号, 路线编码) -> 工序.(工序号, 路线编码)": "verified",
        "报工明细.工单号 -> 工单.主键": "verified",
        "报工明细.工序号 -> 工序.工序号": "refused",
        "报工明细.批次号 -> 批次.批次号": "refused",
        "工单.设备ID -> 设备台账.主键": "verified",
        "工单.客户编号 -> 客户信息表.客户编号": "verified",
        "工单扩展.工单ID -> 工单.主键": "candidate",
        "质检记录.工单ID -> 工单.主键": "gap",
        "维修记录.产线编号 -> 产线.主键": "verified",
    }
