apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "rollbook.metadata" (list . dict) | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "rollbook.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "rollbook.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "rollbook.serviceAccount" . | quote }}
      enableServiceLinks: false
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      containers:
        - name: rollbook
          {{- with .Values.image }}
          image: "{{ .repository }}:{{ .tag | default $.Chart.AppVersion }}{{ with .digest }}@{{ . }}{{ end }}"
          imagePullPolicy: {{ .pullPolicy }}
          {{- end }}
          args:
            - run
            - --databases={{ include "rollbook.databases" . }}
            # Also for one replica: during an upgrade there are two.
            - --leader-elect
            - --lease-name={{ include "rollbook.name" . }}
            - --metrics-bind-address=:8080
            - --health-probe-bind-address=:8081
            - --log-format={{ .Values.log.format }}
            - --log-level={{ .Values.log.level }}
            - --resync-seconds={{ .Values.resyncSeconds }}
            {{- /* `helm upgrade --reuse-values` from an earlier release has no such key. */}}
            {{- if (.Values.journal).enabled }}
            - --journal=-
            {{- end }}
            {{- with .Values.watchNamespaces }}
            - --watch-namespace={{ join "," . }}
            {{- end }}
            {{- with .Values.denyNamespaces }}
            - --deny-list={{ join "," . }}
            {{- end }}
            {{- if .Values.druid.allowCrossNamespaceReferences }}
            - --allow-cross-namespace-references
            {{- end }}
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - name: metrics
              containerPort: 8080
            - name: health
              containerPort: 8081
          livenessProbe:
            httpGet:
              path: /healthz
              port: health
            {{- toYaml .Values.livenessProbe | nindent 12 }}
          readinessProbe:
            httpGet:
              path: /readyz
              port: health
            {{- toYaml .Values.readinessProbe | nindent 12 }}
          # The line that explains an exit then shows in `kubectl describe pod`.
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
      affinity:
        {{- with .Values.affinity }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    {{- include "rollbook.selector" . | nindent 20 }}
        {{- end }}
      {{- range $field, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "topologySpreadConstraints" "priorityClassName" }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
