type: AWS::ApiGatewayV2::Route
needs:
  - {name: Api, type: AWS::ApiGatewayV2::Api, properties: {ProtocolType: WEBSOCKET, RouteSelectionExpression: $request.body.action}}
  - {name: Mock, type: AWS::ApiGatewayV2::Integration, properties: {ApiId: <Api>, IntegrationType: MOCK}}
id: <Api>\|\w+
ref: \w+
attributes: {RouteId: \w+}
samples:
  - create: {ApiId: <Api>, RouteKey: $connect}
    updates:
      - Target: integrations/<Mock>
        AuthorizationType: CUSTOM
        AuthorizerId: abc123
        AuthorizationScopes: [email]
        ApiKeyRequired: true
        OperationName: Connect
        ModelSelectionExpression: $request.body.kind
        RouteResponseSelectionExpression: $default
        RequestModels: {order: Order}
        RequestParameters: {route.request.header.Token: {Required: true}}
      - RouteKey: order
# The schema calls these write-only, so drift finds another value but not one that came or went.
unwatched: [AuthorizerId, RequestParameters]
gaps:
  - {properties: [Target, AuthorizationScopes, ModelSelectionExpression], reason: moto cannot clear them.}
