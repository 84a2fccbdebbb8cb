type: AWS::CloudFront::OriginAccessControl
id: \w+
attributes: {Id: <ID>}
samples:
  - create:
      OriginAccessControlConfig: {Name: <Unique>, OriginAccessControlOriginType: s3, SigningBehavior: always, SigningProtocol: sigv4}
    updates:
      - OriginAccessControlConfig:
          {Name: <Unique>-renamed, Description: Functions, OriginAccessControlOriginType: lambda, SigningBehavior: no-override, SigningProtocol: sigv4}
