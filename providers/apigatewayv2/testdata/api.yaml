type: AWS::ApiGatewayV2::Api
needs:
  - {name: File, fixture: definition}
id: \w+
attributes:
  ApiId: <ID>
  ApiEndpoint: (https|wss)://<ID>\.execute-api\.<Region>\..+
  ExecuteApiArn: arn:<Partition>:execute-api:<Region>:<Account>:<ID>
samples:
  - create: {Name: <Unique>, ProtocolType: HTTP}
    updates:
      - Name: <Unique>-renamed
        Description: Orders
        Version: v1
        IpAddressType: dualstack
        DisableExecuteApiEndpoint: true
        CorsConfiguration:
          AllowOrigins: ["https://example.com"]
          AllowMethods: [GET]
          AllowHeaders: [Authorization]
          ExposeHeaders: [ETag]
          AllowCredentials: true
          MaxAge: 60
        Tags: {team: shop}
  - create: {Name: <Unique>, ProtocolType: WEBSOCKET, RouteSelectionExpression: $request.body.action}
    updates:
      - RouteSelectionExpression: $request.body.kind
        ApiKeySelectionExpression: $context.authorizer.usageIdentifierKey
        DisableSchemaValidation: true
  - create: {Name: <Unique>, ProtocolType: HTTP, Target: "https://example.com"}
    updates:
      - {Target: "https://example.org", RouteKey: GET /orders, CredentialsArn: "arn:<Partition>:iam::<Account>:role/invoker"}
  - create:
      Body: {openapi: 3.0.1, info: {title: Orders, version: "1"}, paths: {}}
    updates:
      - Name: <Unique>
        Body: null
        BodyS3Location: {Bucket: <File>, Key: api.json, Version: <File.Version>, Etag: <File.ETag>}
        BasePath: ignore
        FailOnWarnings: false
kept:
  RouteSelectionExpression: A WebSocket API needs it.
  Target: No call undoes a quick create. Its removal is warned about.
gaps:
  - {properties: [IpAddressType], reason: moto does not keep it.}
notOnAWS:
  - with: [role/invoker]
    reason: The role does not exist.
