{% from "mix_macros.sql" import quoted -%}
select {{ quoted(params.columns) }} from {{ params.table }} limit {{ params.limit }}
