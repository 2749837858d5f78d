"""One small dbt project, in each form of YAML."""

MODELS = {
    "dbt_project.yml": "name: bikes\n",
    "seeds/raw_stations.csv": "id,city\n1,Lyon\n",
    "models/sources.yml": """sources:
  - name: app
    tables:
      - name: raw_rides
        description: One row for each ride.
""",
    "models/docs.md": "{% docs fare %}What the rider paid, in euros.{% enddocs %}\n",
    "models/stations.sql": "select id as station_id, city from {{ ref('raw_stations') }}",
    "models/stg_rides.sql": """{{ config(materialized='view') }}
{% set kinds = ['fare', 'tip'] %}
select id as ride_id, dock as station_id, started_at, is_electric,
  {% for kind in kinds -%} {{ cents_to_euros(kind ~ '_cents') }} as {{ kind }}{% if not loop.last %},{% endif %}
  {% endfor %}
from {{ source('app', 'raw_rides') }}
{% if is_incremental() %} where started_at > (select max(started_at) from {{ this }}) {% endif %}
""",
    "models/rides.sql": "with r as (select * from {{ ref('stg_rides') }}) select * from r",
}

STANDING_ALONE = """models:
  - name: rides
    description: Finished rides.
    columns:
      - name: fare
        description: '{{ doc("fare") }}'
semantic_models:
  - name: rides
    model: ref('rides')
    defaults: {agg_time_dimension: started_at}
    entities:
      - {name: ride, type: primary, expr: ride_id}
      - {name: station, type: foreign, expr: station_id}
    dimensions:
      - {name: started_at, type: time, type_params: {time_granularity: day}}
      - {name: is_electric, type: categorical}
    measures:
      - {name: fares, agg: sum, expr: fare}
      - {name: ride_count, agg: sum, expr: 1}
  - name: stations
    model: ref('stations')
    entities: [{name: station, type: primary, expr: station_id}]
    dimensions: [{name: town, type: categorical, expr: city}]
metrics:
  - name: takings
    description: All fares.
    type: simple
    type_params: {measure: fares}
  - name: trips
    type: simple
    type_params: {measure: ride_count}
  - name: lyon_takings
    label: Lyon Income
    type: simple
    type_params: {measure: fares}
    filter: "{{ Dimension('station__town') }} = 'Lyon'"
  - name: electric_share
    type: ratio
    type_params:
      numerator: {name: trips, filter: "{{ Dimension('ride__is_electric') }}"}
      denominator: trips
  - name: growth
    type: derived
    type_params:
      expr: takings - before
      metrics: [takings, {name: takings, alias: before, offset_window: 1 week}]
  - name: month_takings
    type: cumulative
    type_params: {measure: fares, cumulative_type_params: {grain_to_date: month}}
"""

ON_MODELS = """models:
  - name: rides
    semantic_model: {enabled: true}
    agg_time_dimension: started_at
    columns:
      - {name: ride_id, entity: {type: primary, name: ride}}
      - {name: station_id, entity: {type: foreign, name: station}}
      - {name: started_at, granularity: day, dimension: {type: time}}
      - {name: is_electric, dimension: categorical}
    metrics:
      - {name: takings, type: simple, agg: sum, expr: fare}
      - {name: trips, type: simple, agg: count, expr: 1}
      - {name: lyon_takings, type: simple, agg: sum, expr: fare, filter: "{{ Dimension('station__town') }} = 'Lyon'"}
      - name: growth
        type: derived
        expr: takings - before
        input_metrics: [{name: takings}, {name: takings, alias: before, offset_window: 1 week}]
  - name: stations
    semantic_model: true
    columns:
      - {name: station_id, entity: {type: primary, name: station}}
      - {name: city, dimension: {type: categorical, name: town}}
metrics:
  - name: electric_share
    type: ratio
    numerator: {name: trips, filter: "{{ Dimension('ride__is_electric') }}"}
    denominator: trips
  - {name: month_takings, type: cumulative, input_metric: takings, grain_to_date: month}
"""
