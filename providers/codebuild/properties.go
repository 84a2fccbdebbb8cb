package codebuild

import (
	"github.com/aws/aws-sdk-go-v2/service/codebuild/types"

	"updraft/providers/internal/kit"
)

// projectProperties has all of the type, since Cloud Control cannot manage it.
type projectProperties struct {
	Name                    string
	Description             *string     `default:""`
	ServiceRole             string      `cfn:",required"`
	Source                  source      `cfn:",required"`
	Artifacts               artifacts   `cfn:",required"`
	Environment             environment `cfn:",required"`
	SourceVersion           *string     `default:""`
	SecondarySources        []source    `by:"SourceIdentifier" default:"[]"`
	SecondaryArtifacts      []artifacts `by:"ArtifactIdentifier" default:"[]"`
	SecondarySourceVersions []struct {
		SourceIdentifier string `cfn:",required"`
		SourceVersion    string
	} `by:"SourceIdentifier" default:"[]"`
	FileSystemLocations []struct {
		Type         string `cfn:",required"`
		Identifier   string `cfn:",required"`
		Location     string `cfn:",required"`
		MountPoint   string `cfn:",required"`
		MountOptions string `cfn:",computed"`
	} `by:"Identifier" default:"[]"`
	EncryptionKey          string
	TimeoutInMinutes       *int32 `cfn:",computed" default:"60"`
	QueuedTimeoutInMinutes *int32 `cfn:",computed" default:"480"`
	ConcurrentBuildLimit   *int32 `default:"-1"`
	AutoRetryLimit         *int32 `default:"0"`
	BadgeEnabled           *bool  `default:"false"`
	Cache                  *struct {
		Type           string `cfn:",required" default:"NO_CACHE"`
		Location       string
		CacheNamespace string
		Modes          []string `cfn:",unordered"`
	}
	VpcConfig *struct {
		VpcID            string   `cfn:"VpcId"`
		Subnets          []string `cfn:",unordered"`
		SecurityGroupIDs []string `cfn:"SecurityGroupIds,unordered"`
	}
	LogsConfig         *logs
	BuildBatchConfig   *batch
	Visibility         string `default:"PRIVATE" oneof:"PRIVATE PUBLIC_READ" sdk:"ProjectVisibility"`
	ResourceAccessRole string
	Triggers           *triggers
	Tags               kit.Tags
}

type source struct {
	Type                string `cfn:",required"`
	SourceIdentifier    string
	Location            string
	BuildSpec           string
	GitCloneDepth       *int32 `default:"0"`
	InsecureSsl         *bool  `default:"false"`
	ReportBuildStatus   *bool  `default:"false"`
	Auth                *types.SourceAuth
	BuildStatusConfig   *types.BuildStatusConfig
	GitSubmodulesConfig *struct {
		FetchSubmodules *bool `cfn:",required" default:"false"`
	}
}

type artifacts struct {
	Type                 string `cfn:",required"`
	ArtifactIdentifier   string
	Location             string
	Path                 string
	Name                 string `cfn:",computed"`
	NamespaceType        string `default:"NONE"`
	Packaging            string `default:"NONE"`
	OverrideArtifactName *bool  `default:"false"`
	EncryptionDisabled   *bool  `default:"false"`
}

type environment struct {
	Type                     string `cfn:",required"`
	ComputeType              string `cfn:",required"`
	Image                    string `cfn:",required"`
	ImagePullCredentialsType string `default:"CODEBUILD"`
	PrivilegedMode           *bool  `default:"false"`
	HostKernel               string `cfn:",computed"`
	Certificate              string
	RegistryCredential       *types.RegistryCredential
	Fleet                    *types.ProjectFleet
	DockerServer             *struct {
		ComputeType      string   `cfn:",required"`
		SecurityGroupIDs []string `cfn:"SecurityGroupIds,unordered"`
	}
	EnvironmentVariables []struct {
		Name  string  `cfn:",required"`
		Value *string `cfn:",required"`
		Type  string  `default:"PLAINTEXT"`
	} `by:"Name"`
}

type logs struct {
	CloudWatchLogs *struct {
		Status     string `cfn:",required" default:"ENABLED"`
		GroupName  string
		StreamName string
	}
	S3Logs *struct {
		Status             string `cfn:",required" default:"DISABLED"`
		Location           string
		EncryptionDisabled *bool `default:"false"`
	}
}

type batch struct {
	ServiceRole      string
	CombineArtifacts *bool  `cfn:",computed"`
	BatchReportMode  string `cfn:",computed"`
	TimeoutInMins    *int32 `cfn:",computed"`
	Restrictions     *struct {
		ComputeTypesAllowed  []string `cfn:",unordered"`
		MaximumBuildsAllowed *int32   `cfn:",computed"`
	}
}

type triggers struct {
	Webhook      *bool
	BuildType    string `cfn:",computed"`
	FilterGroups [][]struct {
		Type                  string `cfn:",required"`
		Pattern               string `cfn:",required"`
		ExcludeMatchedPattern *bool  `default:"false"`
	}
	ScopeConfiguration     *types.ScopeConfiguration
	PullRequestBuildPolicy *types.PullRequestBuildPolicy `cfn:",computed"`
}
