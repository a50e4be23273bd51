<?xml version="1.0" encoding="UTF-8"?>
<!-- fastdds.xml with quicker heartbeats, for Fast DDS 2 (Humble and Jazzy) only: version 3 spells
     their period differently, and each version refuses the other's spelling.
     Give it to a driver with FASTRTPS_DEFAULT_PROFILES_FILE. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_shared_memory</transport_id>
      <type>SHM</type>
      <!-- The default is 512 kB, a tenth of one 640x480 cloud. -->
      <segment_size>16777216</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="participant" is_default_profile="true">
    <rtps>
      <builtin>
        <discovery_config>
          <!-- A new process can miss our greeting, and then waits for this. The default is 3 s. -->
          <leaseAnnouncement><sec>1</sec><nanosec>0</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
      <userTransports>
        <transport_id>large_shared_memory</transport_id>
      </userTransports>
    </rtps>
  </participant>
  <data_writer profile_name="publisher" is_default_profile="true">
    <!-- A lost message is resent after this. The default is 3 s. -->
    <times><heartbeatPeriod><sec>0</sec><nanosec>200000000</nanosec></heartbeatPeriod></times>
  </data_writer>
  <!-- ROS looks this name up for a service's answers. -->
  <data_writer profile_name="service">
    <qos>
      <!-- An answer is dropped if a new client takes longer to connect. The default is 0.1 s. -->
      <reliability><max_blocking_time><sec>3</sec><nanosec>0</nanosec></max_blocking_time></reliability>
    </qos>
    <times><heartbeatPeriod><sec>0</sec><nanosec>200000000</nanosec></heartbeatPeriod></times>
  </data_writer>
</profiles>
