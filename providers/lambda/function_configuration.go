package lambda

import (
	"cmp"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"

	"updraft/providers/internal/kit"
)

// functionConfiguration is what UpdateFunctionConfiguration writes.
type functionConfiguration struct {
	Role              string `cfn:",required"`
	Runtime           string
	Handler           string
	Description       *string  `default:""`
	MemorySize        *int32   `default:"128"`
	Timeout           *int32   `default:"3"`
	KmsKeyArn         *string  `default:""`
	Layers            []string `default:"[]"`
	FileSystemConfigs []struct {
		Arn            string `cfn:",required"`
		LocalMountPath string `cfn:",required"`
	} `default:"[]"`
	Environment *struct {
		Variables map[string]string `default:"{}"`
	}
	DeadLetterConfig *struct {
		TargetArn *string `default:""`
	}
	TracingConfig *struct {
		Mode string `default:"PassThrough" oneof:"Active PassThrough"`
	}
	EphemeralStorage *struct {
		Size *int32 `cfn:",required" default:"512"`
	}
	SnapStart *struct {
		ApplyOn string `cfn:",required" default:"None" oneof:"PublishedVersions None"`
	}
	VpcConfig *struct {
		SubnetIDs               []string `cfn:"SubnetIds,unordered" default:"[]"`
		SecurityGroupIDs        []string `cfn:"SecurityGroupIds,unordered" default:"[]"`
		Ipv6AllowedForDualStack *bool    `default:"false"`
	}
	ImageConfig   *types.ImageConfig
	LoggingConfig *functionLogging
}

type functionLogging struct {
	LogFormat           string `default:"Text" oneof:"Text JSON"`
	LogGroup            string
	ApplicationLogLevel string
	SystemLogLevel      string
}

func configurationPaths() []string {
	return []string{
		"Role", "Runtime", "Handler", "Description", "MemorySize", "Timeout", "KmsKeyArn", "Layers", "FileSystemConfigs", "Environment",
		"DeadLetterConfig", "TracingConfig", "EphemeralStorage", "SnapStart", "VpcConfig", "ImageConfig", "LoggingConfig",
	}
}

// loggingDefaults returns what Lambda has for each part of a logging configuration that is left out.
func loggingDefaults(c *functionCall, format string) functionLogging {
	defaults := functionLogging{LogFormat: string(types.LogFormatText), LogGroup: "/aws/lambda/" + c.ID}
	if format == string(types.LogFormatJson) { // Plain text has no levels.
		defaults.ApplicationLogLevel, defaults.SystemLogLevel = "INFO", "INFO"
	}
	return defaults
}

func putFunctionConfiguration(c *functionCall) error {
	input := kit.To[*lambda.UpdateFunctionConfigurationInput](c.Props)
	if c.Changed("ImageConfig") {
		input.ImageConfig = cmp.Or(input.ImageConfig, &types.ImageConfig{})
	}
	if c.Changed("LoggingConfig") {
		declared := kit.Or(c.Props.LoggingConfig, functionLogging{})
		input.LoggingConfig = kit.To[*types.LoggingConfig](loggingDefaults(c, declared.LogFormat))
		kit.Mirror(input.LoggingConfig, declared)
	}
	out, err := c.Client.UpdateFunctionConfiguration(c.Ctx, input)
	if err == nil {
		settleFunction(c, out)
	}
	return err
}

// completeConfiguration adds what Lambda returns in another form than it takes, and drops the logging defaults.
func completeConfiguration(c *functionCall, p *functionConfiguration, live *types.FunctionConfiguration) {
	p.Layers = nil
	for _, layer := range live.Layers {
		p.Layers = append(p.Layers, aws.ToString(layer.Arn))
	}
	if live.ImageConfigResponse != nil {
		p.ImageConfig = live.ImageConfigResponse.ImageConfig
	}
	if live.Environment != nil && live.Environment.Error != nil {
		p.Environment = c.Props.Environment // The caller may not use the key that encrypts them.
	}
	if logging := p.LoggingConfig; logging != nil {
		declared, defaults := kit.Or(c.Props.LoggingConfig, functionLogging{}), loggingDefaults(c, logging.LogFormat)
		logging.LogGroup = kit.UnlessDefault(logging.LogGroup, declared.LogGroup, defaults.LogGroup)
		logging.ApplicationLogLevel = kit.UnlessDefault(logging.ApplicationLogLevel, declared.ApplicationLogLevel, defaults.ApplicationLogLevel)
		logging.SystemLogLevel = kit.UnlessDefault(logging.SystemLogLevel, declared.SystemLogLevel, defaults.SystemLogLevel)
	}
}
