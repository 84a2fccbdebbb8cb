type: AWS::ApiGatewayV2::Integration
needs:
  - {name: Http, type: AWS::ApiGatewayV2::Api, properties: {ProtocolType: HTTP}}
  - {name: Socket, type: AWS::ApiGatewayV2::Api, properties: {ProtocolType: WEBSOCKET, RouteSelectionExpression: $request.body.action}}
id: \w+\|\w+
ref: \w+
attributes: {IntegrationId: \w+}
samples:
  - create: {ApiId: <Http>, IntegrationType: HTTP_PROXY, IntegrationUri: "https://example.com", IntegrationMethod: ANY}
    updates:
      - IntegrationUri: https://example.org
        IntegrationMethod: GET
        PayloadFormatVersion: "2.0"
        Description: Orders
        ConnectionType: VPC_LINK
        ConnectionId: link1
        TimeoutInMillis: 5000
        TlsConfig: {ServerNameToVerify: example.org}
        RequestParameters: {"append:header.shop": $context.requestId}
        ResponseParameters:
          "500": {ResponseParameters: [{Destination: "overwrite:statuscode", Source: "403"}, {Destination: "append:header.why", Source: closed}]}
  - create:
      ApiId: <Socket>
      IntegrationType: HTTP
      IntegrationUri: https://example.com
      IntegrationMethod: POST
      ContentHandlingStrategy: CONVERT_TO_TEXT
      RequestTemplates: {$default: $input.body}
    updates:
      - IntegrationType: AWS
        IntegrationUri: arn:<Partition>:apigateway:<Region>:sqs:path/<Account>/jobs
        CredentialsArn: arn:<Partition>:iam::<Account>:role/invoker
        ContentHandlingStrategy: CONVERT_TO_BINARY
        PassthroughBehavior: NEVER
        TemplateSelectionExpression: \$default
        RequestTemplates: {$default: Action=SendMessage}
  - create:
      ApiId: <Http>
      IntegrationType: AWS_PROXY
      IntegrationSubtype: SQS-ReceiveMessage
      CredentialsArn: arn:<Partition>:iam::<Account>:role/invoker
      RequestParameters: {QueueUrl: $request.header.queue}
    updates:
      - IntegrationSubtype: SQS-PurgeQueue
kept:
  IntegrationSubtype: Its removal needs a replacement.
  IntegrationUri: Its removal needs a replacement.
  ContentHandlingStrategy: Its removal needs a replacement.
  IntegrationMethod: No call unsets it. Its removal is warned about.
  RequestTemplates: Its removal needs a replacement.
notOnAWS:
  - with: [role/invoker, ServerNameToVerify]
    reason: The role does not exist, and TLS settings need a VPC link.
