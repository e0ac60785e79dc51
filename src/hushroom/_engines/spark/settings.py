"""What every session sets, so that no cluster's or steward's own settings change a result."""

SETTINGS = {
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.variable.substitute": "false",
    "spark.sql.caseSensitive": "false",
    "spark.sql.groupByOrdinal": "true",
    # Privacy: in ANSI mode, division by zero, a day that does not exist and an index past the
    # end raise. Outside it integers wrap around, so their arithmetic uses the try_ functions.
    "spark.sql.ansi.enabled": "false",
    # Privacy: generated code that is too large must fall back, and not fail once a row needs it.
    "spark.sql.codegen.fallback": "true",
    "spark.sql.codegen.factoryMode": "FALLBACK",
    # Privacy: the other modes raise on an old date, and the legacy parser on some text.
    "spark.sql.parquet.datetimeRebaseModeInRead": "CORRECTED",
    "spark.sql.parquet.int96RebaseModeInRead": "CORRECTED",
    "spark.sql.avro.datetimeRebaseModeInRead": "CORRECTED",
    "spark.sql.legacy.timeParserPolicy": "CORRECTED",
    # Otherwise a wide sum or product gives up decimal places to make room.
    "spark.sql.decimalOperations.allowPrecisionLoss": "false",
    "spark.sql.legacy.allowNegativeScaleOfDecimal": "false",
    "spark.sql.legacy.literal.pickMinimumPrecision": "true",
    "spark.sql.legacy.statisticalAggregate": "false",
    "spark.sql.legacy.sizeOfNull": "true",
    "spark.sql.legacy.interval.enabled": "false",
    "spark.sql.legacy.ctePrecedencePolicy": "CORRECTED",
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.parser.quotedRegexColumnNames": "false",
    "spark.sql.timestampType": "TIMESTAMP_LTZ",
    "spark.sql.icu.caseMappings.enabled": "true",
    "spark.sql.optimizer.collapseProjectAlwaysInline": "false",
    # The search for common parts takes twice as long for each level of nested conditions.
    "spark.sql.subexpressionElimination.enabled": "false",
    # The analyser takes a pass or more for each level of nested lambdas.
    "spark.sql.analyzer.maxIterations": "2000",
}
