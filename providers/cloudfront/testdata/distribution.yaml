type: AWS::CloudFront::Distribution
id: \w+
attributes: {Id: <ID>, DomainName: \w+\.cloudfront\.net}
samples:
  - create:
      DistributionConfig:
        Enabled: true
        Origins: [{Id: <Unique>, DomainName: <Unique>.s3.amazonaws.com, S3OriginConfig: {}}]
        DefaultCacheBehavior: {TargetOriginId: <Unique>, ViewerProtocolPolicy: allow-all, CachePolicyId: 658327ea-f89d-4fab-a63d-7e88639e58f6}
    updates:
      - Tags: [{Key: team, Value: shop}]
        DistributionConfig:
          Enabled: false
          Comment: The shop
          Aliases: [<Unique>.example.com]
          DefaultRootObject: index.html
          HttpVersion: http2and3
          IPV6Enabled: false
          PriceClass: PriceClass_100
          WebACLId: arn:<Partition>:wafv2:us-east-1:<Account>:global/webacl/shop/1
          ContinuousDeploymentPolicyId: abcdef11-2222-3333-4444-555555fedcba
          Logging: {Bucket: logs.s3.amazonaws.com, Prefix: shop/, IncludeCookies: true}
          Restrictions: {GeoRestriction: {RestrictionType: whitelist, Locations: [NZ, AU]}}
          ViewerCertificate:
            AcmCertificateArn: arn:<Partition>:acm:us-east-1:<Account>:certificate/1
            CloudFrontDefaultCertificate: false
            MinimumProtocolVersion: TLSv1.2_2021
            SslSupportMethod: sni-only
          CustomErrorResponses: [{ErrorCode: 404, ResponseCode: 200, ResponsePagePath: /index.html, ErrorCachingMinTTL: 10}]
          Origins:
            - Id: <Unique>
              DomainName: <Unique>.s3.amazonaws.com
              OriginAccessControlId: E1234567890ABC
              S3OriginConfig: {OriginAccessIdentity: origin-access-identity/cloudfront/E1, OriginReadTimeout: 20}
            - Id: api
              DomainName: example.com
              OriginPath: /live
              ConnectionAttempts: 2
              ConnectionTimeout: 5
              ResponseCompletionTimeout: 60
              OriginCustomHeaders: [{HeaderName: Shop, HeaderValue: one}]
              OriginShield: {Enabled: true, OriginShieldRegion: us-east-1}
              CustomOriginConfig:
                OriginProtocolPolicy: https-only
                OriginSSLProtocols: [TLSv1.2]
                HTTPPort: 8080
                HTTPSPort: 8443
                OriginKeepaliveTimeout: 10
                OriginReadTimeout: 20
                IpAddressType: dualstack
            - Id: inner
              DomainName: inner.example.com
              VpcOriginConfig: {VpcOriginId: vo_1, OwnerAccountId: <Account>, OriginKeepaliveTimeout: 10, OriginReadTimeout: 20}
          OriginGroups:
            Quantity: 1
            Items:
              - Id: either
                SelectionCriteria: default
                FailoverCriteria: {StatusCodes: {Quantity: 2, Items: [502, 500]}}
                Members: {Quantity: 2, Items: [{OriginId: <Unique>}, {OriginId: api}]}
          DefaultCacheBehavior: &classic
            TargetOriginId: api
            ViewerProtocolPolicy: redirect-to-https
            AllowedMethods: [OPTIONS, HEAD, GET]
            CachedMethods: [OPTIONS, HEAD, GET]
            Compress: true
            SmoothStreaming: true
            FieldLevelEncryptionId: C1
            OriginRequestPolicyId: 216adef6-5c7f-47e4-b989-5492eafa07d3
            ResponseHeadersPolicyId: 67f7725c-6f97-4210-82d7-5512b31e9d03
            RealtimeLogConfigArn: arn:<Partition>:cloudfront::<Account>:realtime-log-config/shop
            TrustedSigners: [self]
            TrustedKeyGroups: [abcdef11-2222-3333-4444-555555fedcba]
            FunctionAssociations: [{EventType: viewer-request, FunctionARN: "arn:aws:cloudfront::123456789012:function/shop"}]
            LambdaFunctionAssociations:
              - {EventType: origin-request, IncludeBody: true, LambdaFunctionARN: "arn:<Partition>:lambda:us-east-1:<Account>:function:shop:1"}
            GrpcConfig: {Enabled: false}
            MinTTL: 1
            DefaultTTL: 60
            MaxTTL: 600
            ForwardedValues:
              QueryString: true
              QueryStringCacheKeys: [page]
              Headers: [Origin]
              Cookies: {Forward: whitelist, WhitelistedNames: [cart]}
          CacheBehaviors:
            - {<<: *classic, PathPattern: /api/*}
  - create:
      DistributionConfig:
        Enabled: true
        Origins: [{Id: <Unique>, DomainName: example.com, CustomOriginConfig: {OriginProtocolPolicy: http-only}}]
        DefaultCacheBehavior: {TargetOriginId: <Unique>, ViewerProtocolPolicy: allow-all, ForwardedValues: {QueryString: false, Cookies: {Forward: all}}}
        Restrictions: {GeoRestriction: {RestrictionType: none}}
        CacheBehaviors:
          - {PathPattern: /static/*, TargetOriginId: <Unique>, ViewerProtocolPolicy: https-only, CachePolicyId: 658327ea-f89d-4fab-a63d-7e88639e58f6}
  - create:
      DistributionConfig:
        Enabled: true
        Origins: [{Id: <Unique>, DomainName: example.com, CustomOriginConfig: {OriginProtocolPolicy: match-viewer}}]
        DefaultCacheBehavior: {TargetOriginId: <Unique>, ViewerProtocolPolicy: allow-all, ForwardedValues: {QueryString: false}}
        CacheBehaviors:
          - {PathPattern: /cart, TargetOriginId: <Unique>, ViewerProtocolPolicy: allow-all, ForwardedValues: {QueryString: false, Cookies: {Forward: all}}}
        ViewerCertificate: {IamCertificateId: ASCA1, SslSupportMethod: sni-only}
gaps:
  - {properties: [Tags], reason: moto files the tags of a create under a malformed ARN.}
  - reason: moto loses or garbles them. TestWhatIsSentReadsBackInSync covers them.
    properties:
      - DistributionConfig.CacheBehaviors.ForwardedValues.Headers
      - DistributionConfig.CacheBehaviors.ForwardedValues.QueryStringCacheKeys
      - DistributionConfig.CacheBehaviors.FunctionAssociations
      - DistributionConfig.CacheBehaviors.LambdaFunctionAssociations
      - DistributionConfig.CacheBehaviors.ResponseHeadersPolicyId
      - DistributionConfig.ContinuousDeploymentPolicyId
      - DistributionConfig.CustomErrorResponses
      - DistributionConfig.DefaultCacheBehavior.CachePolicyId
      - DistributionConfig.DefaultCacheBehavior.ForwardedValues.Headers
      - DistributionConfig.DefaultCacheBehavior.ForwardedValues.QueryStringCacheKeys
      - DistributionConfig.DefaultCacheBehavior.FunctionAssociations
      - DistributionConfig.DefaultCacheBehavior.LambdaFunctionAssociations
      - DistributionConfig.DefaultCacheBehavior.OriginRequestPolicyId
      - DistributionConfig.DefaultCacheBehavior.ResponseHeadersPolicyId
      - DistributionConfig.OriginGroups
      - DistributionConfig.Origins.CustomOriginConfig.IpAddressType
      - DistributionConfig.Origins.OriginAccessControlId
      - DistributionConfig.Origins.OriginShield
      - DistributionConfig.Origins.ResponseCompletionTimeout
      - DistributionConfig.Origins.S3OriginConfig.OriginReadTimeout
      - DistributionConfig.Origins.VpcOriginConfig
notOnAWS:
  - with: [AcmCertificateArn, IamCertificateId]
    reason: The certificates, the domain, the web ACL and the functions do not exist.
