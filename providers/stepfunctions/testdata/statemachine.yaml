type: AWS::StepFunctions::StateMachine
needs:
  - name: Role
    type: AWS::IAM::Role
    properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: states.amazonaws.com}}]
  - {name: Files, fixture: definition-file}
id: arn:<Partition>:states:<Region>:<Account>:stateMachine:[\w-]{1,80}
attributes:
  Arn: <ID>
  Name: '[\w-]{1,80}'
  StateMachineRevisionId: INITIAL|[0-9a-f-]{36}
samples:
  - create:
      StateMachineName: <Unique>
      RoleArn: &role <Role.Arn>
      DefinitionString: '{"StartAt": "A", "States": {"A": {"Type": "Succeed"}}}'
    updates:
      - RoleArn: arn:<Partition>:iam::<Account>:role/other
        DefinitionString: '{"StartAt": "A", "States": {"A": {"Type": "Wait", "Seconds": ${Pause}, "End": true}}}'
        DefinitionSubstitutions: {Pause: 5}
        LoggingConfiguration:
          Level: ERROR
          IncludeExecutionData: true
          Destinations: [{CloudWatchLogsLogGroup: {LogGroupArn: "arn:<Partition>:logs:<Region>:<Account>:log-group:runs:*"}}]
        TracingConfiguration: {Enabled: true}
        EncryptionConfiguration: {Type: CUSTOMER_MANAGED_KMS_KEY, KmsKeyId: alias/runs, KmsDataKeyReusePeriodSeconds: 60}
        Tags: [{Key: team, Value: a}]
  - create: {StateMachineType: EXPRESS, RoleArn: *role, Definition: {StartAt: A, States: {A: {Type: Succeed}}}}
    updates:
      - Definition: {StartAt: B, States: {B: {Type: Succeed}}}
  - create: {RoleArn: *role, DefinitionS3Location: {Bucket: <Files>, Key: machine.yaml, Version: "null"}}
    updates:
      - DefinitionS3Location: {Bucket: <Files>, Key: machine.yaml}
kept:
  DefinitionS3Location: It can give way only to one of the other two, which is the same request.
  Definition: It can give way only to DefinitionString, which is the same request.
  DefinitionString: It can give way only to Definition, which is the same request.
  DefinitionSubstitutions: One that the definition no longer names changes nothing.
gaps:
  - properties: [StateMachineType]
    reason: moto does not keep it.
  - properties: [TracingConfiguration]
    reason: moto ignores the empty object by which the SDK says false.
notOnAWS:
  - with: [alias/runs]
    reason: The key and the log group do not exist.
