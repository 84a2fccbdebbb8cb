type: AWS::ApiGateway::Stage
needs:
  - {name: Api, type: AWS::ApiGateway::RestApi, properties: {EndpointConfiguration: {Types: [REGIONAL]}}}
  - name: Method
    type: AWS::ApiGateway::Method
    properties: {RestApiId: <Api>, ResourceId: <Api.RootResourceId>, HttpMethod: GET, Integration: {Type: MOCK}}
  - {name: One, type: AWS::ApiGateway::Deployment, properties: {RestApiId: <Api>}}
  - {name: Two, type: AWS::ApiGateway::Deployment, properties: {RestApiId: <Api>}}
id: <Api>\|live
ref: live
samples:
  - create: {RestApiId: <Api>, StageName: live, DeploymentId: <One>}
    updates:
      - DeploymentId: <Two>
        Description: In use
        DocumentationVersion: v1
        ClientCertificateId: abc123
        CacheClusterEnabled: true
        CacheClusterSize: 1.6
        TracingEnabled: true
        Variables: {alias: blue}
        AccessLogSetting: {DestinationArn: "arn:<Partition>:logs:<Region>:<Account>:log-group:access:*", Format: $context.requestId}
        CanarySetting: {DeploymentId: <Two>, PercentTraffic: 10.5, UseStageCache: true, StageVariableOverrides: {alias: green}}
        MethodSettings:
          - ResourcePath: /*
            HttpMethod: "*"
            LoggingLevel: INFO
            DataTraceEnabled: true
            MetricsEnabled: true
            CachingEnabled: true
            CacheDataEncrypted: true
            CacheTtlInSeconds: 60
            ThrottlingBurstLimit: 10
            ThrottlingRateLimit: 5.5
        Tags: [{Key: team, Value: shop}]
kept:
  CanarySetting: moto never has a canary to remove. TestStagePatches checks the request.
gaps:
  - {properties: [DocumentationVersion, ClientCertificateId, CanarySetting], reason: moto does not keep them.}
  - {properties: [MethodSettings], reason: moto cannot remove one.}
notOnAWS:
  - with: [log-group:access]
    reason: Logging needs the log group, and the region's logging role.
