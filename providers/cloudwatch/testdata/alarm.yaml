type: AWS::CloudWatch::Alarm
emulator: kumo
id: '[\w-]+'
attributes:
  Arn: arn:<Partition>:cloudwatch:<Region>:<Account>:alarm:<ID>
samples:
  - create:
      AlarmName: <Unique>
      Namespace: AWS/SQS
      MetricName: NumberOfMessagesSent
      Statistic: Sum
      Period: "60"
      EvaluationPeriods: 1
      Threshold: 1.5
      ComparisonOperator: GreaterThanThreshold
    updates:
      - AlarmDescription: Busy
        ActionsEnabled: false
        AlarmActions: [&topic "arn:<Partition>:sns:<Region>:<Account>:pager"]
        OKActions: [*topic]
        InsufficientDataActions: [*topic]
        Dimensions: [{Name: QueueName, Value: jobs}]
        EvaluationPeriods: 3
        DatapointsToAlarm: 2
        Statistic: null
        ExtendedStatistic: p99
        EvaluateLowSampleCountPercentile: ignore
        TreatMissingData: notBreaching
        Unit: Count
        Tags: [{Key: team, Value: a}]
      - Namespace: null
        MetricName: null
        Statistic: null
        Period: null
        Threshold: null
        ComparisonOperator: GreaterThanUpperThreshold
        ThresholdMetricId: band
        Metrics:
          - {Id: band, Expression: ANOMALY_DETECTION_BAND(sent), Label: Expected, Period: 60}
          - Id: sent
            AccountId: <Account>
            ReturnData: true
            MetricStat:
              Metric: {Namespace: AWS/SQS, MetricName: NumberOfMessagesSent, Dimensions: [{Name: QueueName, Value: jobs}]}
              Period: 60
              Stat: Sum
              Unit: Count
  - create: {Namespace: App, MetricName: Errors, Statistic: Sum, Period: 60, EvaluationPeriods: 1, Threshold: 0, ComparisonOperator: GreaterThanThreshold}
gaps:
  - reason: kumo drops the tags of PutMetricAlarm, so the test puts them on the alarm as CloudWatch would.
  - properties: [DatapointsToAlarm, EvaluateLowSampleCountPercentile, ExtendedStatistic, InsufficientDataActions, TreatMissingData, Unit]
    reason: kumo does not keep them.
  - properties: [Metrics, ThresholdMetricId]
    reason: kumo has no metric math, so the test gives it a metric in its place.
