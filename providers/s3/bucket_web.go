package s3

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"updraft/providers/internal/kit"
)

type cors struct {
	CorsRules []struct {
		ID             string   `cfn:"Id"`
		AllowedMethods []string `cfn:",required,unordered"`
		AllowedOrigins []string `cfn:",required,unordered"`
		AllowedHeaders []string `cfn:",unordered"`
		ExposedHeaders []string `cfn:",unordered" sdk:"ExposeHeaders"`
		MaxAge         *int32   `sdk:"MaxAgeSeconds"`
	} `cfn:",required"`
}

func putCORS(c *bucketCall) error {
	if len(kit.Or(c.Props.CorsConfiguration, cors{}).CorsRules) == 0 {
		return kit.Err(c.Client.DeleteBucketCors(c.Ctx, &s3.DeleteBucketCorsInput{Bucket: &c.ID}))
	}
	return kit.Err(c.Client.PutBucketCors(c.Ctx, &s3.PutBucketCorsInput{
		Bucket: &c.ID, CORSConfiguration: kit.To[*types.CORSConfiguration](c.Props.CorsConfiguration),
	}))
}

func readCORS(c *bucketCall, p *bucketProperties) error {
	out, err := c.Client.GetBucketCors(c.Ctx, &s3.GetBucketCorsInput{Bucket: &c.ID})
	p.CorsConfiguration = kit.To[*cors](out)
	return err
}

type website struct {
	IndexDocument         string `sdk:"-"`
	ErrorDocument         string `sdk:"-"`
	RedirectAllRequestsTo *struct {
		HostName string `cfn:",required"`
		Protocol string `oneof:"http https"`
	}
	RoutingRules []struct {
		RedirectRule         *types.Redirect  `cfn:",required" sdk:"Redirect"`
		RoutingRuleCondition *types.Condition `sdk:"Condition"`
	}
}

func putWebsite(c *bucketCall) error {
	declared := c.Props.WebsiteConfiguration
	if declared == nil {
		return kit.Err(c.Client.DeleteBucketWebsite(c.Ctx, &s3.DeleteBucketWebsiteInput{Bucket: &c.ID}))
	}
	configuration := kit.To[*types.WebsiteConfiguration](declared)
	configuration.IndexDocument = kit.Optional(types.IndexDocument{Suffix: kit.Optional(declared.IndexDocument)})
	configuration.ErrorDocument = kit.Optional(types.ErrorDocument{Key: kit.Optional(declared.ErrorDocument)})
	if len(configuration.RoutingRules) == 0 {
		configuration.RoutingRules = nil // S3 refuses an empty list.
	}
	return kit.Err(c.Client.PutBucketWebsite(c.Ctx, &s3.PutBucketWebsiteInput{Bucket: &c.ID, WebsiteConfiguration: configuration}))
}

func readWebsite(c *bucketCall, p *bucketProperties) error {
	out, err := c.Client.GetBucketWebsite(c.Ctx, &s3.GetBucketWebsiteInput{Bucket: &c.ID})
	if err != nil {
		return err
	}
	p.WebsiteConfiguration = kit.To[*website](out)
	p.WebsiteConfiguration.IndexDocument = aws.ToString(kit.Or(out.IndexDocument, types.IndexDocument{}).Suffix)
	p.WebsiteConfiguration.ErrorDocument = aws.ToString(kit.Or(out.ErrorDocument, types.ErrorDocument{}).Key)
	return nil
}

type acceleration struct {
	AccelerationStatus string `cfn:",required" default:"Suspended" oneof:"Enabled Suspended" sdk:"Status"`
}

func putAcceleration(c *bucketCall) error {
	return kit.Err(c.Client.PutBucketAccelerateConfiguration(c.Ctx, &s3.PutBucketAccelerateConfigurationInput{
		Bucket: &c.ID, AccelerateConfiguration: kit.To[*types.AccelerateConfiguration](c.Props.AccelerateConfiguration),
	}))
}

func readAcceleration(c *bucketCall, p *bucketProperties) error {
	out, err := c.Client.GetBucketAccelerateConfiguration(c.Ctx, &s3.GetBucketAccelerateConfigurationInput{Bucket: &c.ID})
	if code := kit.Code(err); code == "MethodNotAllowed" || code == "UnsupportedArgument" {
		return nil // The region has no acceleration.
	}
	p.AccelerateConfiguration = kit.To[*acceleration](out)
	return err
}
