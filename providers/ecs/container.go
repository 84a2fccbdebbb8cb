package ecs

// container is one of a task definition's ContainerDefinitions.
type container struct {
	Name                   string `cfn:",required"`
	Image                  string `cfn:",required"`
	Essential              *bool  `default:"true"`
	CPU                    *int32 `cfn:"Cpu" default:"0"`
	Memory                 *int32
	MemoryReservation      *int32
	Command, EntryPoint    []string
	WorkingDirectory, User string
	Hostname               string
	Links                  []string
	Privileged             *bool
	ReadonlyRootFilesystem *bool
	Interactive            *bool
	PseudoTerminal         *bool
	StartTimeout           *int32
	StopTimeout            *int32
	VersionConsistency     string `default:"enabled"`
	DockerLabels           map[string]string
	Environment            []variable `by:"Name"`
	Secrets                []secret   `by:"Name"`
	EnvironmentFiles       []struct{ Type, Value string }
	RepositoryCredentials  *struct{ CredentialsParameter string }
	PortMappings           []portMapping `cfn:",unordered"`
	HealthCheck            *healthCheck
	LogConfiguration       *logConfiguration
	FirelensConfiguration  *struct {
		Type    string
		Options map[string]string
	}
	DependsOn   []struct{ ContainerName, Condition string }
	MountPoints []struct {
		SourceVolume, ContainerPath string
		ReadOnly                    *bool
	}
	VolumesFrom []struct {
		SourceContainer string
		ReadOnly        *bool
	} `by:"SourceContainer"`
	Ulimits []struct {
		Name                 string `cfn:",required"`
		SoftLimit, HardLimit *int32 `cfn:",required"`
	}
	SystemControls       []struct{ Namespace, Value string }
	ResourceRequirements []struct{ Type, Value string }
	LinuxParameters      *struct {
		InitProcessEnabled *bool
		Capabilities       *struct{ Add, Drop []string }
	}
}

// variable has a pointer for its value, so that an empty one is sent.
type variable struct {
	Name  string
	Value *string
}

type secret struct {
	Name, ValueFrom string `cfn:",required"`
}

type portMapping struct {
	ContainerPort     *int32
	HostPort          *int32 `cfn:",computed"`
	Protocol          string `default:"tcp"`
	Name, AppProtocol string
}

type healthCheck struct {
	Command     []string
	Interval    *int32 `default:"30"`
	Timeout     *int32 `default:"5"`
	Retries     *int32 `default:"3"`
	StartPeriod *int32
}

type logConfiguration struct {
	LogDriver     string `cfn:",required"`
	Options       map[string]string
	SecretOptions []secret
}
