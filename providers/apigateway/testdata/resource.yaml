type: AWS::ApiGateway::Resource
needs:
  - {name: Api, type: AWS::ApiGateway::RestApi, properties: {EndpointConfiguration: {Types: [REGIONAL]}}}
id: <Api>\|\w+
ref: \w+
attributes: {ResourceId: \w+}
samples:
  - create: {RestApiId: <Api>, ParentId: <Api.RootResourceId>, PathPart: "{proxy+}"}
gaps:
  - {checks: [gone], reason: moto answers 500 to a second delete.}
