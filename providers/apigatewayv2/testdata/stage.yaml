type: AWS::ApiGatewayV2::Stage
needs:
  - {name: Api, type: AWS::ApiGatewayV2::Api, properties: {ProtocolType: WEBSOCKET, RouteSelectionExpression: $request.body.action}}
  - {name: Route, type: AWS::ApiGatewayV2::Route, properties: {ApiId: <Api>, RouteKey: order}}
id: <Api>\|live
ref: live
samples:
  - create: {ApiId: <Api>, StageName: live, Description: New, DeploymentId: abc123}
    updates:
      - AutoDeploy: true
        DeploymentId: null
        Description: In use
        ClientCertificateId: abc123
        AccessLogSettings: {DestinationArn: "arn:<Partition>:logs:<Region>:<Account>:log-group:access:*", Format: $context.requestId}
        DefaultRouteSettings: {LoggingLevel: INFO, DataTraceEnabled: true, DetailedMetricsEnabled: true, ThrottlingBurstLimit: 10, ThrottlingRateLimit: 5.5}
        RouteSettings: {order: {ThrottlingBurstLimit: 1, ThrottlingRateLimit: 1}}
        StageVariables: {alias: blue}
        Tags: {team: shop}
kept:
  Description: No call unsets it. Its removal is warned about.
  DeploymentId: A stage cannot go back to having no deployment.
gaps:
  - calls: [UpdateStage, DeleteAccessLogSettings, DeleteRouteSettings, TagResource, UntagResource]
    properties: [AutoDeploy, DeploymentId, Description, ClientCertificateId, AccessLogSettings, DefaultRouteSettings, RouteSettings, StageVariables, Tags]
    reason: moto cannot change a stage.
notOnAWS:
  - with: [log-group:access]
    reason: The log group does not exist.
