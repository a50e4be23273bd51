<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS settings for large clouds on one machine. This package's nodes use them unless you have
     a profile of your own. Give them to a driver with FASTRTPS_DEFAULT_PROFILES_FILE.
     They leave discovery and the network transports as they are. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_shared_memory</transport_id>
      <type>SHM</type>
      <!-- The default is 512 kB, a tenth of one 640x480 cloud. -->
      <segment_size>16777216</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_clouds" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_shared_memory</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
